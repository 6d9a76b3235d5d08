"""A limit on new participants per client address, for which no address is stored."""

from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils import timezone
from django.utils.crypto import salted_hmac

from labelling.assignment.hot_queries import delete_starts_before, insert_instances
from labelling.lib.prepared_queries import COUNT, prepared
from labelling.models import RecentStart


def client_bucket(request: HttpRequest) -> int:
    """One of 65,536 numbers: few enough to name no address, enough to keep clients apart."""
    hops = [*request.headers.get("X-Forwarded-For", "").split(","), request.META["REMOTE_ADDR"]]
    hops = [hop.strip() for hop in hops if hop.strip()] or [""]
    # Only what our own proxies appended can be believed.
    address = hops[max(0, len(hops) - 1 - settings.BLINDTASTE_PROXIES)]
    return int.from_bytes(salted_hmac("client-bucket", address, algorithm="sha256").digest()[:2])


def may_start(bucket: int) -> bool:
    """Counts the start if it is allowed. In the database, so that all workers share the count."""
    most, now = settings.BLINDTASTE_STARTS_PER_MINUTE, timezone.now()
    if not most:
        return True
    forget_old_starts()
    [(recent,)] = _count_starts(bucket)
    if recent >= most:
        return False
    insert_instances(RecentStart(bucket=bucket, at=now))
    return True


@prepared
def _count_starts(bucket: int) -> QuerySet[Any, Any]:
    return RecentStart.objects.filter(bucket=bucket).values_list(COUNT)


def forget_old_starts() -> None:
    delete_starts_before(timezone.now() - timedelta(minutes=1))

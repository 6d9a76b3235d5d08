import errno
import io

import pytest
from django.core.files import File
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from hosting.storage import all_names


def test_a_file_is_not_there_until_it_is_whole(settings):
    default_storage.save("jobs/result.zip", ContentFile(b"the earlier result"))
    seen = []

    class RunsOut(io.BytesIO):
        def read(self, size=-1):
            if self.tell():
                seen.extend(all_names(default_storage))
                raise OSError(errno.ENOSPC, "No space left on device")
            return super().read(4)

    with pytest.raises(OSError, match="No space"):
        default_storage.save("jobs/result.zip", File(RunsOut(b"the later result")))

    assert seen == ["jobs/result.zip"]
    left = {path.name: path.read_bytes() for path in (settings.MEDIA_ROOT / "jobs").iterdir()}
    assert left == {"result.zip": b"the earlier result"}

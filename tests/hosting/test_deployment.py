"""The Compose file's own commands, and several machines around one database, broker and store."""

import io
import os
import re
import ssl
import subprocess
import sys
import urllib.error
import urllib.request
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest
import yaml

from benchmarks.serving.crowd import Person, run_crowd
from benchmarks.serving.machine import ROOT, free_port, kill, wait_until
from tests.hosting import ledger
from tests.hosting.ledger import STUDY, assert_all_kept, exported, rush
from tests.hosting.services import Postgres, Seaweed, program

pytestmark = pytest.mark.faults

SERVICES = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]


def compose_config(**variables):
    command = [program("docker-compose"), "--env-file", os.devnull, "config", "--quiet"]
    return subprocess.run(command, cwd=ROOT, env=variables, capture_output=True, text=True)


def test_the_compose_file_needs_a_domain_and_nothing_else():
    assert compose_config(BLINDTASTE_DOMAIN="study.example.org").returncode == 0
    assert "put BLINDTASTE_DOMAIN=" in compose_config().stderr


def test_machines_that_start_together_on_an_empty_database_all_come_up(new_machine, postgres):
    url = postgres.new_database()
    machines = [new_machine(f"machine-{number}", DATABASE_URL=url) for number in range(3)]

    with ThreadPoolExecutor(3) as threads:
        said = list(threads.map(lambda machine: machine.python("print('up')"), machines))

    assert said == ["up"] * 3
    applied = ledger.query(machines[0], "SELECT app, name FROM django_migrations")
    assert len(applied) == len(set(applied))


def test_two_web_servers_and_two_workers_share_no_folder(
    new_machine, opened_backup, postgres, redis, tmp_path, monkeypatch
):
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    with Seaweed() as store:
        shared = store.new_bucket()
        shared |= {"DATABASE_URL": postgres.new_database(), "REDIS_URL": redis.url}
        desk, *webs = [new_machine(name, **shared) for name in ("desk", "web-1", "web-2")]
        workers = [new_machine(name, **shared) for name in ("worker-1", "worker-2")]
        desk.run("restore", opened_backup)
        for web in webs:
            web.serve()
        with rush([link for web in webs for link in web.links(STUDY)]) as crowd:
            pass
        assert crowd.failures() == 0

        # Each worker in turn does a job, and the other web server hands out the result.
        cookie = sign_in(desk)
        for machine, web in zip(workers, reversed(webs), strict=True):
            worker = machine.celery("worker")
            job = ledger.queue_export(desk)
            ledger.wait_for_job(desk, job)
            kill(worker)
            request = urllib.request.Request(
                f"{web.url}/api/jobs/{job}/files/{STUDY}-export.zip", headers={"Cookie": cookie}
            )
            with zipfile.ZipFile(io.BytesIO(urllib.request.urlopen(request).read())) as result:
                photos = [name for name in result.namelist() if name.endswith(".jpg")]
            assert len(photos) == 3 * ledger.PHOTOS_PER_CLASS

        desk.run("backup", tmp_path / "from-the-bucket.zip")
        wrong = new_machine("wrong", **shared | {"BLINDTASTE_S3_SECRET_KEY": "mistyped"})
        assert "Cannot use the bucket" in wrong.attempt("serve", "--bind", wrong.port).stderr

    assert not [each for each in (desk, *webs, *workers) if (each.home / "files").exists()]
    laptop = new_machine("laptop")
    laptop.run("restore", tmp_path / "from-the-bucket.zip")
    assert_all_kept(crowd.people, exported(laptop, tmp_path / "out"))
    assert len(list((laptop.home / "files").rglob("*.jpg"))) == 3 * ledger.PHOTOS_PER_CLASS


def sign_in(machine):
    return "sessionid=" + machine.python(
        "from django.contrib.auth.models import User; from django.test import Client;"
        "client = Client(); client.force_login(User.objects.create_superuser('researcher'));"
        "print(client.cookies['sessionid'].value)"
    )


def test_the_compose_files_commands_serve_a_study_over_https(
    new_machine, opened_backup, redis, tmp_path, monkeypatch
):
    """All but the containers. Only hosts, ports and folders differ from the file's."""
    caddy, https, admin = program("caddy"), free_port(), free_port()
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    draw_password = [part.replace("$$", "$") for part in SERVICES["secrets"]["command"]]
    subprocess.run(draw_password, cwd=tmp_path, check=True)
    password = (tmp_path / "password").read_text().strip()
    subprocess.run(draw_password, cwd=tmp_path, check=True)

    with Postgres(SERVICES["postgres"]["command"][1:]) as postgres:
        machine = new_machine(
            BLINDTASTE_URL=f"https://localhost:{https}",
            BLINDTASTE_DOMAIN=f"localhost:{https}",
            DATABASE_URL=postgres.new_database(password),
            PGPASSFILE=str(tmp_path / "pgpass"),
            REDIS_URL=redis.url,
            XDG_DATA_HOME=str(tmp_path),
            XDG_CONFIG_HOME=str(tmp_path),
        )
        monkeypatch.setenv("PGPASSFILE", machine.variables["PGPASSFILE"])

        def here(text):
            return re.sub(r"[\w.]+:8000", f"127.0.0.1:{machine.port}", text)

        def healthy(service):
            command = map(here, SERVICES[service]["healthcheck"]["test"][1:])
            check = subprocess.run(list(command), env=machine.variables, capture_output=True)
            return check.returncode == 0

        machine.run("restore", opened_backup)
        assert "no issues" in machine.run("check", "--deploy", "--fail-level", "WARNING")
        assert not healthy("web")
        running = {
            name: machine.start(*map(here, SERVICES[name]["command"]))
            for name in ("web", "worker", "beat")
        }
        # A certificate of its own making, in place of one from a real authority.
        local = f"local_certs\nskip_install_trust\nadmin 127.0.0.1:{admin}\nhttp_port {free_port()}"
        proxy = here((ROOT / "deploy" / "Caddyfile").read_text()).replace("60s", "1s")
        proxy = proxy.replace("\n{\n", f"\n{{\n{local}\ndefault_bind 127.0.0.1\n", 1)
        assert "local_certs" in proxy
        (tmp_path / "Caddyfile").write_text(proxy)
        machine.start(caddy, "run", "--config", tmp_path / "Caddyfile")
        wait_until(lambda: healthy("web") and healthy("worker"), "the health checks")
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "caddy/pki/authorities/local/root.crt"))
        site = machine.variables["BLINDTASTE_URL"]

        person = Person(0)
        run_crowd([f"{site}/s/{STUDY}/us/?PROLIFIC_PID=5f1e2d3c4b5a69788796a5b4"], [person], 1, 10)
        ledger.wait_for_job(machine, ledger.queue_export(machine))
        login = urllib.request.urlopen(f"{site}/admin/", context=ssl.create_default_context())
        kill(running["web"])
        [(token,)] = ledger.query(machine, "SELECT token FROM labelling_participant")
        with suppress(urllib.error.HTTPError):
            urllib.request.urlopen(f"{site}/p/{token}/", context=ssl.create_default_context())

    assert person.code
    assert running["beat"].poll() is None
    assert "Secure" in login.headers["Set-Cookie"]
    assert "max-age" in login.headers["Strict-Transport-Security"]
    log = machine.log.read_text()
    assert '"status": 502' in log
    assert not [secret for secret in (token, "5f1e2d3c", "remote_ip", password) if secret in log]

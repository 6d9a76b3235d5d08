# Put BLINDTASTE_DOMAIN=study.example.org in a file named .env beside this one, and run
# `docker compose up --detach --build`. docs/deploying.md has the rest.
name: blindtaste

x-service: &service
  restart: unless-stopped
  logging:
    options: { max-size: 10m, max-file: "3" }

x-app: &app
  <<: *service
  build: .
  init: true
  env_file:
    - { path: .env, required: false }
  environment:
    BLINDTASTE_URL: https://${BLINDTASTE_DOMAIN:?put BLINDTASTE_DOMAIN=study.example.org in .env}
    DATABASE_URL: postgres://blindtaste@postgres:5432/blindtaste
    PGPASSFILE: /secrets/pgpass
    REDIS_URL: redis://redis:6379/0
  volumes:
    - home:/data
    - secrets:/secrets:ro

services:
  # Draws the database's password at the first start.
  secrets:
    build: .
    working_dir: /secrets
    volumes:
      - secrets:/secrets
    command:
      - sh
      - -ec
      - |
        umask 077
        test -s password || python -c 'import secrets; print(secrets.token_hex(32))' > password
        echo "*:*:*:blindtaste:$$(cat password)" > pgpass

  web:
    <<: *app
    command: [blindtaste, serve, --bind, "0.0.0.0:8000"]
    # Not on Redis, which participants do not need.
    depends_on:
      postgres: { condition: service_healthy }
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import urllib.request as web; web.urlopen("http://127.0.0.1:8000/healthz", timeout=5)
      interval: 10s
      start_period: 5m

  worker:
    <<: *app
    command: [celery, -A, studyapp.celery, worker]
    # Participants come before jobs.
    cpu_shares: 256
    # On the web server, as that migrates the database.
    depends_on: &migrated
      web: { condition: service_healthy }
      redis: { condition: service_healthy }
    healthcheck:
      test: [CMD, celery, -A, studyapp.celery, inspect, ping, --timeout, "3"]
      interval: 2m
      start_period: 1m

  beat:
    <<: *app
    command: [celery, -A, studyapp.celery, beat]
    depends_on: *migrated

  postgres:
    <<: *service
    image: postgres:15
    # Its log would otherwise quote a failed statement, with its tokens and recruiters' ids.
    command: [postgres, -c, log_min_error_statement=panic, -c, log_error_verbosity=terse]
    shm_size: 256mb
    environment:
      POSTGRES_USER: blindtaste
      POSTGRES_PASSWORD_FILE: /secrets/password
    volumes:
      - database:/var/lib/postgresql/data
      - secrets:/secrets:ro
    depends_on:
      secrets: { condition: service_completed_successfully }
    healthcheck:
      # Over TCP, as the first start answers on the socket before it is ready.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, blindtaste]
      interval: 5s
      start_period: 1m

  redis:
    <<: *service
    image: redis:7
    # It keeps nothing: a job is a row in the database, and is sent again if its message is lost.
    command: [redis-server, --save, "", --appendonly, "no"]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

  proxy:
    <<: *service
    image: caddy:2
    environment:
      BLINDTASTE_DOMAIN: ${BLINDTASTE_DOMAIN}
    ports: ["80:80", "443:443"]
    volumes:
      - ./deploy/Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data
    healthcheck:
      test: [CMD, wget, --quiet, --output-document, /dev/null, "http://127.0.0.1:2019/config/"]
      interval: 30s

volumes:
  home:
  database:
  secrets:
  certificates:

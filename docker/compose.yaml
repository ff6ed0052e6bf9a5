# GRAINMARK_HOST=grain.lab.example docker compose up
name: grainmark

x-app: &app
  build:
    context: ..
    dockerfile: docker/Dockerfile
    args: { TORCH_INDEX_URL: "${TORCH_INDEX_URL:-}" }
  init: true
  restart: unless-stopped
  volumes: [data:/data, backups:/backups, secrets:/secrets:ro]
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }

x-worker: &worker
  <<: *app
  environment:
    GRAINMARK_ALIVE_FILE: /tmp/alive
  depends_on:
    web: { condition: service_healthy }
  healthcheck:
    test: [CMD-SHELL, 'find "$$GRAINMARK_ALIVE_FILE" -mmin -2 | grep -q .']
    start_period: 1m

services:
  # Makes the passwords on the first start, so that there is no default one.
  secrets:
    <<: *app
    command: make-secrets
    restart: "no"
    volumes: [secrets:/secrets]
    depends_on: {}

  web:
    <<: *app
    command: serve --host 0.0.0.0 --workers none
    environment:
      GRAINMARK_HOSTS: ${GRAINMARK_HOST:-localhost}
      GRAINMARK_HTTPS: "true"
      # Only the proxy can reach this port.
      FORWARDED_ALLOW_IPS: "*"
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as web; web.urlopen('http://localhost:8000/healthz')"]
      interval: 10s
      start_period: 2m

  quick:
    <<: *worker
    command: worker quick

  models:
    <<: *worker
    command: worker models

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: grainmark
      POSTGRES_PASSWORD_FILE: /secrets/postgres
    volumes: [postgres:/var/lib/postgresql/data, secrets:/secrets:ro]
    depends_on: &after-secrets
      secrets: { condition: service_completed_successfully }
    healthcheck:
      test: [CMD, pg_isready, --host, localhost, --username, grainmark]
      interval: 5s
      start_period: 1m

  # It carries only wake-up calls and live events, so it keeps nothing on disk.
  redis:
    image: redis:7
    restart: unless-stopped
    user: redis
    command: [sh, -c, 'exec redis-server --save "" --requirepass "$$(cat /secrets/redis)"']
    volumes: [secrets:/secrets:ro]
    depends_on: *after-secrets
    healthcheck:
      test: [CMD-SHELL, 'REDISCLI_AUTH="$$(cat /secrets/redis)" redis-cli ping | grep -q PONG']
      interval: 5s

  proxy:
    image: caddy:2
    restart: unless-stopped
    ports: ["80:80", "443:443"]
    environment:
      GRAINMARK_HOST: ${GRAINMARK_HOST:-localhost}
    volumes: [./Caddyfile:/etc/caddy/Caddyfile:ro, certificates:/data]
    depends_on:
      web: { condition: service_healthy }
    healthcheck:
      test: [CMD, nc, -z, localhost, "443"]

volumes:
  data:
  backups:
  secrets:
  postgres:
  certificates:

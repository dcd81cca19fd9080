# See docs/installing.md. The secrets come from a .env file beside this one, and have no defaults.
name: reasonbook

x-reasonbook: &reasonbook
  build: . # with no `image`, each service tags its own, so that parallel builds cannot collide
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  volumes: ["data:/data"]
  env_file: [{path: .env, required: false}]
  environment:
    REASONBOOK_URL: ${REASONBOOK_URL:?the https address of your proxy}
    REASONBOOK_MASTER_KEY: ${REASONBOOK_MASTER_KEY:?make one with openssl rand -base64 32}
    DATABASE_URL: postgres://reasonbook:${POSTGRES_PASSWORD:?make one with openssl rand -hex 24}@postgres/reasonbook
    REDIS_URL: redis://redis:6379/0
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}

services:
  web:
    <<: *reasonbook
    command: [reasonbook, serve, --host, 0.0.0.0, --port, "8000"]
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/ready')"]
      interval: 30s
      start_period: 30s

  worker:
    <<: *reasonbook
    command: [celery, -A, config, worker]
    stop_grace_period: 1m
    ports: ["127.0.0.1::8025"] # the mail catcher's page, when its profile is on
    healthcheck:
      test: [CMD-SHELL, "celery -A config inspect ping --timeout 20 --destination celery@$$(hostname)"]
      interval: 2m
      timeout: 1m
      start_period: 2m

  beat:
    <<: *reasonbook
    command: [celery, -A, config, beat]
    healthcheck:
      # Beat writes its schedule to disk every three minutes.
      test: [CMD-SHELL, "find \"$$REASONBOOK_HOME\" -maxdepth 1 -name 'beat-schedule*' -mmin -10 | grep -q ."]
      interval: 2m
      start_period: 1m

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: reasonbook
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?make one with openssl rand -hex 24}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --username, reasonbook, --host, 127.0.0.1]
      interval: 5s

  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, ""] # it only wakes workers, so it has nothing to keep
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

  # Catches mail for a trial. It shares the worker's network, because only loopback may go without TLS.
  mail:
    image: axllent/mailpit
    profiles: [mail]
    network_mode: service:worker

  # The site sends invitations itself, so this passes the same loopback port on to the catcher.
  mail-from-web:
    image: alpine/socat
    profiles: [mail]
    network_mode: service:web
    command: ["TCP-LISTEN:1025,bind=127.0.0.1,fork,reuseaddr", "TCP:worker:1025"]

volumes:
  data:
  postgres:

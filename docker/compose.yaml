# torsobench on PostgreSQL and Redis. docs/operating.md says what goes into the file .env beside this one.
name: torsobench

x-service: &service
  restart: unless-stopped
  logging:
    driver: json-file
    options: { max-size: 50m, max-file: "5" }

x-environment: &environment
  DATABASE_URL: postgresql://torsobench@postgres/torsobench
  PGPASSWORD: &password ${POSTGRES_PASSWORD:?Put a long random POSTGRES_PASSWORD into docker/.env}
  REDIS_URL: redis://redis
  TORSOBENCH_PUBLIC_URL: ${TORSOBENCH_PUBLIC_URL:-}
  TORSOBENCH_PROXIES: ${TORSOBENCH_PROXIES:-0}
  TORSOBENCH_JOB_SECONDS: ${TORSOBENCH_JOB_SECONDS:-}
  TORSOBENCH_JOB_MEMORY_MB: ${TORSOBENCH_JOB_MEMORY_MB:-}

x-torsobench: &torsobench
  <<: *service
  image: torsobench-server
  pull_policy: never
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 30s
  environment: *environment
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }

x-worker: &worker
  <<: *torsobench
  healthcheck:
    test: [CMD, torsobench, worker, --check]
    interval: 1m
    timeout: 30s
    start_period: 1m

services:
  web:
    <<: *torsobench
    build:
      context: ..
      dockerfile: docker/server/Dockerfile
    ports: ["127.0.0.1:${TORSOBENCH_PORT:-8000}:8000"]
    volumes:
      - data:/data
      - cache:/cache
      - ${TORSOBENCH_COMPETITION:-./competition}:/competition:ro
    healthcheck:
      test: [CMD, python3, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz')"]
      interval: 15s
      timeout: 10s
      start_period: 1m

  # It has no engine. Unless the model worker is switched on, it tells teams that models cannot be run.
  worker:
    <<: *worker
    command: worker ${COMPOSE_PROFILES:+--predictions}
    volumes:
      - data:/data
      - cache:/cache

  # The only service with the engine's socket, which is as good as root on the host.
  model-worker:
    <<: *worker
    profiles: [models]
    command: [worker, --models]
    group_add: ["${DOCKER_GROUP_ID:-0}"]
    environment:
      <<: *environment
      TORSOBENCH_SANDBOX: ${TORSOBENCH_SANDBOX:-/var/lib/torsobench-sandbox}
      TORSOBENCH_MODEL_CORES: ${TORSOBENCH_MODEL_CORES:-}
    volumes:
      - data:/data
      - cache:/cache
      - ${DOCKER_SOCKET:-/var/run/docker.sock}:/var/run/docker.sock
      # The engine mounts parts of it into models' containers, so it needs the same path on both sides.
      - ${TORSOBENCH_SANDBOX:-/var/lib/torsobench-sandbox}:${TORSOBENCH_SANDBOX:-/var/lib/torsobench-sandbox}

  postgres:
    <<: *service
    image: postgres:15
    environment:
      POSTGRES_USER: torsobench
      POSTGRES_PASSWORD: *password
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, torsobench]
      interval: 5s
      start_period: 1m

  # It keeps nothing that the database does not have.
  redis:
    <<: *service
    image: redis:7
    command: [redis-server, --save, ""]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

volumes:
  data:
  cache:
  postgres:

# A fleet on one machine. It publishes no port. docs/install.md shows how to use it.
x-trawl: &trawl
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  environment:
    TRAWL_REDIS: redis://default:${FLEET_PASSWORD:?set it to a secret of letters and digits}@redis:6379
    TRAWL_STORE: postgresql://trawl:${FLEET_PASSWORD}@postgres/trawl
    TRAWL_FILES: /data/files
  depends_on:
    redis:
      condition: service_healthy
    postgres:
      condition: service_healthy
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-daemon: &daemon
  <<: *trawl
  restart: unless-stopped
  # Longer than the crawl's timeout, for which a drain may last.
  stop_grace_period: 75s

services:
  fetcher:
    <<: *daemon
    command: [trawl-fetcher]
    volumes: ["files:/data"]
    deploy:
      replicas: ${FETCHERS:-1}

  parser:
    <<: *daemon
    command: [trawl-parser]
    volumes: ["files:/data:ro"]
    deploy:
      replicas: ${PARSERS:-2}

  updater:
    <<: *daemon
    command: [trawl-updater]
    volumes: ["files:/data"]
    deploy:
      replicas: ${UPDATERS:-1}

  # Started by `--profile render`. Docker's own filter on system calls would deny the browser the
  # namespaces that its sandbox is made of.
  renderer:
    <<: *daemon
    build:
      context: ..
      dockerfile: deploy/Dockerfile
      args:
        BROWSER: chromium-headless-shell
    command: [trawl-renderer]
    profiles: [render]
    init: true
    tmpfs: [/tmp]
    security_opt: ["no-new-privileges:true", "seccomp:unconfined"]
    deploy:
      replicas: ${RENDERERS:-1}

  # Not started by `up`. For commands, such as: docker compose run --rm trawl status
  trawl:
    <<: *trawl
    entrypoint: [trawl]
    profiles: [cli]

  redis:
    image: redis:7
    command: [redis-server, /etc/trawl/redis.conf, --bind, 0.0.0.0, --requirepass, "${FLEET_PASSWORD}"]
    environment:
      REDISCLI_AUTH: ${FLEET_PASSWORD}
    volumes:
      - ./redis.conf:/etc/trawl/redis.conf:ro
      - redis:/data
    healthcheck:
      test: redis-cli ping | grep -q PONG
      interval: 2s
      retries: 150
    restart: unless-stopped

  postgres:
    image: postgres:15
    environment:
      POSTGRES_USER: trawl
      POSTGRES_PASSWORD: ${FLEET_PASSWORD}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP: while the image makes the database, a server answers on the Unix socket alone.
      test: pg_isready --host 127.0.0.1 --username trawl
      interval: 2s
      retries: 150
    restart: unless-stopped

volumes:
  files:
  redis:
  postgres:

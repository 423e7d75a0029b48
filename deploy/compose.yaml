# Weighbridge on one host. See docs/operators/deployment.md. No secret has a default.
name: weighbridge

x-weighbridge: &weighbridge
  image: weighbridge
  pull_policy: never
  restart: unless-stopped
  init: true
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  tmpfs: [/tmp]
  volumes: ["compiled:/var/cache/weighbridge"]
  stop_grace_period: 30s
  networks: [inside]
  # Any other setting goes in this file too.
  env_file: [.env]
  environment:
    HOME: /var/lib/weighbridge # libpq looks for certificates here.
    WEIGHBRIDGE_DATABASE_URL: postgresql://weighbridge:${POSTGRES_PASSWORD:?set it in .env}@postgres/weighbridge
    WEIGHBRIDGE_REDIS_URL: redis://:${REDIS_PASSWORD:?set it in .env}@redis
    WEIGHBRIDGE_PUBLIC_URL: ${WEIGHBRIDGE_PUBLIC_URL:?set it in .env}
  depends_on:
    migrate: {condition: service_completed_successfully}
    redis: {condition: service_started}
  logging: &logging
    driver: local

x-api: &api
  <<: *weighbridge
  command: [api]
  networks: [inside, outside] # The identity provider is outside.
  healthcheck:
    test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:8000/readyz')"]
    interval: 10s

services:
  migrate:
    <<: *weighbridge
    build: {context: .., dockerfile: deploy/Dockerfile}
    command: [migrate]
    restart: "no"
    depends_on:
      postgres: {condition: service_healthy}

  api-1: *api
  api-2: *api

  assessments:
    <<: *weighbridge
    command: [worker, assessments]
    deploy: {replicas: 2}

  jobs:
    <<: *weighbridge
    command: [worker, jobs]

  long-jobs:
    <<: *weighbridge
    command: [worker, long-jobs]

  scheduler:
    <<: *weighbridge
    command: [scheduler]

  courier:
    <<: *weighbridge
    command: [courier]
    networks: [inside, outside]

  postgres:
    image: postgres:17
    restart: unless-stopped
    command: [postgres, -c, max_connections=300, -c, log_error_verbosity=terse]
    environment:
      POSTGRES_USER: weighbridge
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
      POSTGRES_INITDB_ARGS: --data-checksums
    volumes: ["ledger:/var/lib/postgresql/data"]
    networks: [inside]
    stop_grace_period: 60s
    logging: *logging
    healthcheck:
      # Over TCP, since the image's first, temporary server listens only on its socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=weighbridge]
      interval: 2s
      retries: 60

  redis:
    image: redis:7
    restart: unless-stopped
    user: redis
    read_only: true
    cap_drop: [ALL]
    tmpfs: [/tmp]
    environment:
      REDIS_PASSWORD: ${REDIS_PASSWORD:?set it in .env}
    # The settings go in on standard input, which keeps the password out of the process list.
    command:
      - sh
      - -c
      - |
        exec redis-server - <<SETTINGS
        requirepass "$$REDIS_PASSWORD"
        save ""
        maxmemory 1gb
        maxmemory-policy volatile-lru
        SETTINGS
    networks: [inside]
    logging: *logging

  proxy:
    image: caddy:2
    restart: unless-stopped
    cap_drop: [ALL]
    cap_add: [NET_BIND_SERVICE, DAC_READ_SEARCH]
    ports: ["443:443"]
    environment:
      UPSTREAMS: api-1:8000 api-2:8000
      CERTIFICATE: /run/secrets/certificate
      PRIVATE_KEY: /run/secrets/private_key
    secrets: [certificate, private_key]
    volumes: ["./Caddyfile:/etc/caddy/Caddyfile:ro"]
    networks: [inside, outside]
    depends_on: [api-1, api-2]
    logging: *logging

secrets:
  certificate:
    file: ${TLS_CERTIFICATE:?set it in .env}
  private_key:
    file: ${TLS_PRIVATE_KEY:?set it in .env}

networks:
  inside: {internal: true}
  outside: {}

volumes:
  ledger: {}
  compiled: {}

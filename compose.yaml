# Put the tokens and the model's key in .env (see .env.example), then: docker compose up --build -d
services:
  roundtable:
    build:
      context: .
      args:
        EXTRAS: ${EXTRAS:-}
    init: true
    restart: unless-stopped
    stop_grace_period: 30s
    env_file:
      - path: .env
        required: false
    # These outrank .env, whose values are for running outside a container.
    environment:
      REDIS_URL: redis://redis:6379/0
      ROUNDTABLE_DATA_DIR: /data
      ROUNDTABLE_HOST: 0.0.0.0
      ROUNDTABLE_PORT: "3000"
    # Socket Mode needs no open port. For signed HTTP, put a TLS proxy in front of this one.
    ports:
      - 127.0.0.1:3000:3000
    volumes:
      - data:/data
    depends_on:
      redis:
        condition: service_healthy

  redis:
    image: valkey/valkey:9-alpine
    restart: unless-stopped
    # Nothing that Redis has acknowledged may be lost or evicted.
    command: [valkey-server, --appendonly, "yes", --appendfsync, always, --maxmemory-policy, noeviction]
    volumes:
      - redis:/data
    healthcheck:
      test: [CMD-SHELL, valkey-cli ping | grep -q PONG]
      interval: 5s
      timeout: 3s
      retries: 12

volumes:
  data:
  redis:

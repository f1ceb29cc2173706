FROM python:3.13-slim-trixie AS build
RUN pip install --no-cache-dir "uv>=0.13,<0.14"
ENV UV_PROJECT_ENVIRONMENT=/opt/roundtable UV_PYTHON_DOWNLOADS=never UV_NO_CACHE=1
WORKDIR /src
# Dependencies first, so that a change to the code reuses their layer.
COPY pyproject.toml uv.lock ./
# Besides anthropic, such as "azure otel".
ARG EXTRAS=""
RUN uv sync --locked --no-dev --no-install-project $(for each in anthropic $EXTRAS; do echo --extra $each; done)
COPY README.md ./
COPY bot bot
COPY groupchat groupchat
RUN uv sync --locked --no-dev --no-editable $(for each in anthropic $EXTRAS; do echo --extra $each; done)

FROM python:3.13-slim-trixie
# The embedded Redis, for a container that is given no REDIS_URL.
RUN apt-get update \
    && apt-get install -y --no-install-recommends valkey-server \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --create-home roundtable \
    && install -d -o roundtable -g roundtable -m 700 /data
COPY --from=build /opt/roundtable /opt/roundtable
ENV PATH=/opt/roundtable/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    ROUNDTABLE_DATA_DIR=/data \
    ROUNDTABLE_HOST=0.0.0.0 \
    ROUNDTABLE_PORT=3000
USER 10001:10001
WORKDIR /home/roundtable
VOLUME /data
EXPOSE 3000
HEALTHCHECK --interval=15s --timeout=5s --start-period=60s \
    CMD ["python", "-c", "import http.client as h, os, sys; c = h.HTTPConnection('127.0.0.1', int(os.environ['ROUNDTABLE_PORT']), timeout=4); c.request('GET', '/healthz'); sys.exit(c.getresponse().status != 200)"]
ENTRYPOINT ["roundtable"]
CMD ["serve"]

# From the top of the checkout: docker build -f deploy/Dockerfile -t reaudit .
FROM python:3.11-slim-bookworm AS build
WORKDIR /src
COPY deploy/requirements.txt deploy/
# Wheels only: this image has no compiler.
RUN python -m venv /opt/reaudit \
 && /opt/reaudit/bin/pip install --no-cache-dir --only-binary :all: -r deploy/requirements.txt
COPY LICENSE README.md app.yml pyproject.toml ./
COPY bot bot/
COPY rules rules/
COPY docs/schemas docs/schemas/
RUN /opt/reaudit/bin/pip install --no-cache-dir --no-deps . \
 && /opt/reaudit/bin/pip check

FROM python:3.11-slim-bookworm
RUN useradd --uid 10001 --user-group --home-dir /var/lib/reaudit --no-create-home reaudit \
 && install -d -m 700 -o 10001 -g 10001 /var/lib/reaudit
COPY --from=build /opt/reaudit /opt/reaudit
ENV PATH=/opt/reaudit/bin:$PATH \
    REAUDIT_DATA_DIR=/var/lib/reaudit \
    REAUDIT_HOST=0.0.0.0 \
    PORT=3000
USER 10001:10001
VOLUME /var/lib/reaudit
EXPOSE 3000
# Not /readyz: a server that waits for set-up is healthy, and a restart cannot mend a database.
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s \
    CMD ["python", "-c", "import http.client as h, os; c = h.HTTPConnection('127.0.0.1', int(os.environ['PORT'])); c.request('GET', '/healthz'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["reaudit"]
CMD ["serve"]

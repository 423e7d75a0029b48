# From the project's root: docker build --file deploy/Dockerfile --tag weighbridge .
FROM python:3.11-slim AS build
WORKDIR /source
RUN python -m venv /opt/weighbridge
COPY requirements.lock ./
RUN /opt/weighbridge/bin/pip install --no-cache-dir --require-hashes --requirement requirements.lock
COPY pyproject.toml README.md ./
COPY schemas schemas
COPY services services
COPY workers workers
RUN /opt/weighbridge/bin/pip install --no-cache-dir --no-deps .

FROM python:3.11-slim
COPY --from=build /opt/weighbridge /opt/weighbridge
RUN useradd --uid 10001 --user-group --no-create-home --home-dir /var/lib/weighbridge weighbridge \
    && install -d -o weighbridge -g weighbridge -m 700 /var/cache/weighbridge /var/lib/weighbridge
# libpq looks for certificates in HOME, so it must be readable.
ENV PATH=/opt/weighbridge/bin:$PATH \
    HOME=/var/lib/weighbridge \
    NUMBA_CACHE_DIR=/var/cache/weighbridge \
    WEIGHBRIDGE_DATA_DIR=/var/lib/weighbridge \
    WEIGHBRIDGE_HOST=0.0.0.0
USER 10001:10001
WORKDIR /tmp
EXPOSE 8000
ENTRYPOINT ["weighbridge"]
CMD ["--help"]

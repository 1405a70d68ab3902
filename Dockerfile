FROM python:3.14.8-slim-trixie AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md ./
COPY vitto vitto
RUN python -m venv /opt/vitto && /opt/vitto/bin/pip install --no-cache-dir --constraint constraints.txt .

FROM python:3.14.8-slim-trixie
COPY --from=build /opt/vitto /opt/vitto
RUN useradd --uid 10001 --create-home vitto && install -d -o vitto -m 700 /data
USER 10001
ENV PATH=/opt/vitto/bin:$PATH HOME=/home/vitto VITTO_DATA_DIR=/data VITTO_LOG_FORMAT=json
# So that a start needs no network.
RUN python -c "from vitto.adapters.downloads import embedding_model; embedding_model()"
WORKDIR /home/vitto
VOLUME /data
EXPOSE 3003
HEALTHCHECK --interval=10s --timeout=15s --start-period=120s \
    CMD ["python", "-c", "import httpx; httpx.get('http://127.0.0.1:3003/readyz', timeout=12, trust_env=False).raise_for_status()"]
ENTRYPOINT ["vitto"]
CMD ["serve", "--host", "0.0.0.0"]

# From the top of the checkout: docker build -f deploy/Dockerfile -t firstseen .
FROM python:3.13-slim AS build
ARG EXTRAS=avro,confluent,protobuf
RUN apt-get update && apt-get install -y --no-install-recommends gcc libc6-dev
COPY . /source
RUN python -m venv /opt/firstseen && /opt/firstseen/bin/pip install --no-cache-dir "/source[$EXTRAS]"

FROM python:3.13-slim
RUN useradd --uid 10001 firstseen && install -d -o firstseen /var/lib/firstseen
COPY --from=build /opt/firstseen /opt/firstseen
ENV PATH=/opt/firstseen/bin:$PATH XDG_STATE_HOME=/var/lib/firstseen
USER 10001
WORKDIR /var/lib/firstseen
ENTRYPOINT ["firstseen"]
CMD ["consume"]

# Two workers on Kafka, Qdrant and Redis, on one machine. Put VITTO_ADMIN_TOKEN and any other settings in `.env`.
name: vitto

x-checked: &checked
  interval: 5s
  timeout: 15s
  retries: 24

x-worker: &worker
  build: .
  init: true
  restart: unless-stopped
  stop_grace_period: 30s
  env_file:
    - path: .env
      required: false
  environment:
    VITTO_KAFKA: kafka:19092
    VITTO_QDRANT_URL: http://qdrant:6333
    VITTO_REDIS_URL: redis://redis:6379
    VITTO_ADMIN_TOKEN: ${VITTO_ADMIN_TOKEN:?put a long random token in .env}
  depends_on:
    kafka: { condition: service_healthy }
    qdrant: { condition: service_healthy }
    redis: { condition: service_started }

services:
  kafka:
    image: apache/kafka:4.3.2
    restart: unless-stopped
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    environment: # the image drops all its defaults once any setting is given
      CLUSTER_ID: dml0dG8tY29tcG9zZS0wMQ
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: INSIDE://:19092,HOST://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:19092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_LOG_FLUSH_INTERVAL_MESSAGES: 1 # with no replica, the disk holds the only copy
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
    healthcheck:
      <<: *checked
      test: ["CMD", "/opt/kafka/bin/kafka-cluster.sh", "cluster-id", "--bootstrap-server", "kafka:19092"]

  qdrant:
    image: qdrant/qdrant:v1.21.0
    restart: unless-stopped
    volumes: ["qdrant:/qdrant/storage"]
    environment:
      QDRANT__TELEMETRY_DISABLED: "true"
    healthcheck:
      <<: *checked
      test: ["CMD", "bash", "-c", ": </dev/tcp/127.0.0.1/6333"] # the image has no HTTP client

  redis:
    image: redis:8.2.1-alpine
    restart: unless-stopped
    command: ["redis-server", "--save", ""] # nothing in it lasts over ten minutes
    healthcheck:
      <<: *checked
      test: ["CMD", "redis-cli", "ping"]

  worker-1:
    <<: *worker
    ports: ["127.0.0.1:3003:3003"]
    volumes: ["worker-1:/data"]

  worker-2:
    <<: *worker
    ports: ["127.0.0.1:3004:3003"]
    volumes: ["worker-2:/data"]

volumes:
  kafka:
  qdrant:
  worker-1:
  worker-2:

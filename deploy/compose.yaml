# Kafka, two workers, the dashboard and sample traffic:
#   export STREAMER_TOKEN=$(openssl rand -hex 16); docker compose -f deploy/compose.yaml up --build
name: streamer

x-streamer: &streamer
  build:
    context: ..
    dockerfile: deploy/Dockerfile
    args:
      CPU: generic # Slower than the default, but it runs on any laptop.
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  depends_on:
    topics:
      condition: service_completed_successfully

services:
  kafka:
    image: &kafka-image apache/kafka:4.2.0
    ports: ["127.0.0.1:9092:9092"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: INSIDE://:19092,HOST://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:19092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:19092", --list]
      interval: 10s
      timeout: 20s
      retries: 12

  topics:
    image: *kafka-image
    command: >-
      /opt/kafka/bin/kafka-topics.sh --bootstrap-server kafka:19092
      --create --if-not-exists --topic chat --partitions 4
    depends_on:
      kafka:
        condition: service_healthy

  worker:
    <<: *streamer
    command: run --brokers kafka:19092 --input chat --output chat-annotated --metrics-host 0.0.0.0 --metrics-port 9464
    deploy:
      replicas: 2
    restart: on-failure
    stop_grace_period: 45s
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:9464/readyz')"]
      interval: 10s

  dashboard: # At http://localhost:8000, where the sample traffic is under Replayed.
    <<: *streamer
    command: serve --brokers kafka:19092 --topic chat-annotated --host 0.0.0.0 --corrections /data/corrections.sqlite3
    environment:
      STREAMER_TOKEN: ${STREAMER_TOKEN:-} # Without one, this service alone refuses to start.
    ports: ["127.0.0.1:8000:8000"]
    volumes: ["corrections:/data"]
    restart: on-failure:5
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/health')"]
      interval: 10s

  traffic:
    <<: *streamer
    command: replay /samples/demo.jsonl --brokers kafka:19092 --topic chat --speed 5
    volumes: ["../streamer/samples:/samples:ro"]
    restart: unless-stopped # Each replay has new conversation ids, so the chats start over.

volumes:
  corrections:

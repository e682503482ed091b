# Set the image and the three settings, then: kubectl apply -k deploy/kubernetes
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - worker.yaml
  - dashboard.yaml
images:
  - name: streamer
    newName: streamer
    newTag: 0.1.0
configMapGenerator:
  - name: streamer
    literals:
      - BROKERS=kafka:9092
      - INPUT=chat
      - OUTPUT=chat-annotated

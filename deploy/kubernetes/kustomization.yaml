# kubectl create secret generic streamssl --from-literal=STREAMSSL_TOKEN=$(openssl rand -hex 16)
# kubectl apply -k deploy/kubernetes
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - workers.yaml
  - service.yaml
images:
  # Build deploy/Dockerfile, push it, and name it here.
  - name: streamssl
    newName: registry.example.com/streamssl
    newTag: 0.1.0
replicas:
  - name: streamssl
    count: 1
configMapGenerator:
  # Any setting can go here. Passwords go into the Secret, beside the token.
  - name: streamssl
    literals:
      - STREAMSSL_BROKER=kafka:9092
      - STREAMSSL_REDIS=redis://redis:6379/0
      - STREAMSSL_LOG_FORMAT=json
      - STREAMSSL_SCALE_OUT=true

# Headless: each worker gets a name of its own, and Prometheus finds them all.
apiVersion: v1
kind: Service
metadata:
  name: streamssl
spec:
  clusterIP: None
  # A worker that is not ready still has metrics, and can say what it is waiting for.
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: streamssl
  ports:
    - name: http
      port: 8765
      targetPort: http

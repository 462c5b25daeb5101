apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: streamssl
spec:
  serviceName: streamssl
  # Workers that start together share the partitions out in one rebalance.
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      app.kubernetes.io/name: streamssl
  template:
    metadata:
      labels:
        app.kubernetes.io/name: streamssl
    spec:
      # Kubernetes would otherwise set STREAMSSL_PORT to the Service's address.
      enableServiceLinks: false
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: streamssl
      containers:
        - name: streamssl
          image: streamssl
          args: [run]
          envFrom:
            - configMapRef:
                name: streamssl
            - secretRef:
                name: streamssl
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef:
                  fieldPath: metadata.name
            - name: STREAMSSL_ADVERTISE
              value: http://$(POD_NAME).streamssl:8765
          ports:
            - name: http
              containerPort: 8765
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 60
          # An outage of Kafka or Redis fails /readyz alone, so it restarts nothing.
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 15
            timeoutSeconds: 10
            failureThreshold: 4
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 10
            timeoutSeconds: 5
          # For up to a million documents a worker: see the sizing table in docs/operations.md.
          resources:
            requests: {cpu: "2", memory: 16Gi}
            limits: {memory: 16Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: tmp
          emptyDir: {}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests:
            storage: 20Gi
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: streamssl
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: streamssl

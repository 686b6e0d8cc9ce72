# An S3 server to try things on, with the buckets books and results, and the Secret that the examples name.
# Its data goes with its pod.
apiVersion: v1
kind: Secret
metadata:
  name: s3
stringData:
  AWS_ACCESS_KEY_ID: testuser
  AWS_SECRET_ACCESS_KEY: testpassword
  AWS_ENDPOINT_URL: http://minio.default.svc:9000
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: minio
spec:
  selector:
    matchLabels: {app: minio}
  template:
    metadata:
      labels: {app: minio}
    spec:
      containers:
        - name: minio
          image: minio/minio:RELEASE.2025-01-20T14-49-07Z
          command: [sh, -c, "mkdir -p /data/books /data/results && exec minio server /data"]
          env:
            - name: MINIO_ROOT_USER
              valueFrom: {secretKeyRef: {name: s3, key: AWS_ACCESS_KEY_ID}}
            - name: MINIO_ROOT_PASSWORD
              valueFrom: {secretKeyRef: {name: s3, key: AWS_SECRET_ACCESS_KEY}}
          readinessProbe:
            httpGet: {path: /minio/health/ready, port: 9000}
            periodSeconds: 2
          volumeMounts:
            - {name: data, mountPath: /data}
      volumes:
        - {name: data, emptyDir: {}}
---
apiVersion: v1
kind: Service
metadata:
  name: minio
spec:
  type: NodePort
  selector: {app: minio}
  ports:
    - {port: 9000, nodePort: 30900}

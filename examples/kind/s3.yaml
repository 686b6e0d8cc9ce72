# An S3 server to try things on: SeaweedFS, with the buckets books and results, and the Secret that
# the examples name. Its data goes with its pod. Apply it in the namespace default.
apiVersion: v1
kind: Secret
metadata:
  name: s3
stringData:
  AWS_ACCESS_KEY_ID: testuser
  AWS_SECRET_ACCESS_KEY: testpassword
  AWS_ENDPOINT_URL: http://s3.default.svc:9000
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: s3
spec:
  selector:
    matchLabels: {app: s3}
  template:
    metadata:
      labels: {app: s3}
    spec:
      # On the control plane, the data outlasts a worker node that is drained or stopped.
      nodeSelector: {node-role.kubernetes.io/control-plane: ""}
      tolerations:
        - {key: node-role.kubernetes.io/control-plane, operator: Exists}
      containers:
        - name: seaweedfs
          # `tests/cluster up` makes this image from busybox and conda-forge's SeaweedFS.
          image: localhost/seaweedfs:1
          command:
            - weed
            - server
            - -dir=/data
            - -master.telemetry=false
            # The master, the volumes and the filer ask for no keys, so they stay on the loopback.
            - -ip=127.0.0.1
            - -s3
            - -s3.ip.bind=0.0.0.0
            - -s3.port=9000
            - -s3.port.iceberg=0
            # Each bucket takes volumes of its own, and the default allows only eight.
            - -volume.max=10000
          # SeaweedFS takes its administrator's keys from the AWS_ variables.
          envFrom:
            - secretRef: {name: s3}
          env:
            - {name: WEED_MASTER_VOLUME_GROWTH_COPY_1, value: "1"}
          lifecycle:
            postStart:
              exec:
                # A bucket is a folder of SeaweedFS's filer, which takes some seconds to start.
                command:
                  - sh
                  - -c
                  - |
                    for bucket in books results; do
                      until wget -qO- --post-data= --header Content-Type: \
                        http://127.0.0.1:8888/buckets/$bucket/; do sleep 1; done
                    done
          readinessProbe:
            httpGet: {path: /healthz, port: 9000}
            periodSeconds: 2
            # A busy server must not lose its Service, since there is no other.
            timeoutSeconds: 10
          volumeMounts:
            - {name: data, mountPath: /data}
      volumes:
        - {name: data, emptyDir: {}}
---
apiVersion: v1
kind: Service
metadata:
  name: s3
spec:
  type: NodePort
  selector: {app: s3}
  ports:
    # cluster.yaml maps this node port to 127.0.0.1:9000.
    - {port: 9000, nodePort: 30900}

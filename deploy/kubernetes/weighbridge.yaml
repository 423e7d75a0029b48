# Weighbridge, on a PostgreSQL and a Redis that you provide. See docs/operators/deployment.md.
# It needs the Secrets `weighbridge` and `weighbridge-tls`, which have no defaults.
apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: ConfigMap
    metadata: {name: weighbridge}
    data:
      HOME: /var/lib/weighbridge # libpq looks for certificates here.
      WEIGHBRIDGE_PUBLIC_URL: https://weighbridge.example.org

  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: weighbridge-api}
    spec:
      replicas: 2
      selector:
        matchLabels: &api {app.kubernetes.io/name: weighbridge, app.kubernetes.io/component: api}
      template:
        metadata: {labels: *api}
        spec:
          <<: &pod
            automountServiceAccountToken: false
            # Or the Service below would set WEIGHBRIDGE_PORT to a URL.
            enableServiceLinks: false
            terminationGracePeriodSeconds: 30
            securityContext:
              runAsNonRoot: true
              runAsUser: 10001
              runAsGroup: 10001
              fsGroup: 10001
              seccompProfile: {type: RuntimeDefault}
            volumes:
              - {name: scratch, emptyDir: {}}
              - {name: compiled, emptyDir: {}}
            # Several may migrate at once: one does it, and the others wait.
            initContainers:
              - <<: &container
                  image: weighbridge:0.2.0
                  envFrom:
                    - configMapRef: {name: weighbridge}
                    - secretRef: {name: weighbridge}
                  securityContext:
                    allowPrivilegeEscalation: false
                    readOnlyRootFilesystem: true
                    capabilities: {drop: [ALL]}
                  volumeMounts:
                    - {name: scratch, mountPath: /tmp}
                    - {name: compiled, mountPath: /var/cache/weighbridge}
                  resources:
                    requests: {cpu: 100m, memory: 256Mi}
                    limits: {memory: 1Gi}
                name: migrate
                args: [migrate]
          containers:
            - <<: *container
              name: api
              args: [api]
              ports: [{name: http, containerPort: 8000}]
              resources:
                requests: {cpu: "1", memory: 512Mi}
                limits: {memory: 2Gi}
              startupProbe:
                httpGet: {path: /healthz, port: http}
                periodSeconds: 1
                failureThreshold: 60
              livenessProbe:
                httpGet: {path: /healthz, port: http}
                timeoutSeconds: 5
              readinessProbe:
                httpGet: {path: /readyz, port: http}
                periodSeconds: 2
                timeoutSeconds: 5
              # Time for the pod to leave the Service before it stops accepting.
              lifecycle:
                preStop:
                  exec: {command: [sleep, "5"]}

  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: weighbridge-assessments}
    spec:
      replicas: 2
      selector:
        matchLabels: &assessments
          {app.kubernetes.io/name: weighbridge, app.kubernetes.io/component: assessments}
      template:
        metadata: {labels: *assessments}
        spec:
          <<: *pod
          containers:
            - <<: *container
              name: worker
              args: [worker, assessments]
              resources: &for-the-engine
                requests: {cpu: "1", memory: 1Gi}
                limits: {memory: 6Gi}

  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: weighbridge-jobs}
    spec:
      selector:
        matchLabels: &jobs {app.kubernetes.io/name: weighbridge, app.kubernetes.io/component: jobs}
      template:
        metadata: {labels: *jobs}
        spec:
          <<: *pod
          containers:
            - {<<: *container, name: worker, args: [worker, jobs], resources: *for-the-engine}

  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: weighbridge-long-jobs}
    spec:
      selector:
        matchLabels: &long-jobs
          {app.kubernetes.io/name: weighbridge, app.kubernetes.io/component: long-jobs}
      template:
        metadata: {labels: *long-jobs}
        spec:
          <<: *pod
          containers:
            - {<<: *container, name: worker, args: [worker, long-jobs], resources: *for-the-engine}

  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: weighbridge-scheduler}
    spec:
      selector:
        matchLabels: &scheduler
          {app.kubernetes.io/name: weighbridge, app.kubernetes.io/component: scheduler}
      template:
        metadata: {labels: *scheduler}
        spec:
          <<: *pod
          containers:
            - {<<: *container, name: scheduler, args: [scheduler]}

  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: weighbridge-courier}
    spec:
      selector:
        matchLabels: &courier
          {app.kubernetes.io/name: weighbridge, app.kubernetes.io/component: courier}
      template:
        metadata: {labels: *courier}
        spec:
          <<: *pod
          containers:
            - {<<: *container, name: courier, args: [courier]}

  - apiVersion: policy/v1
    kind: PodDisruptionBudget
    metadata: {name: weighbridge-api}
    spec:
      minAvailable: 1
      selector: {matchLabels: *api}

  - apiVersion: v1
    kind: Service
    metadata: {name: weighbridge}
    spec:
      selector: *api
      ports: [{name: http, port: 80, targetPort: http}]

  # Nothing may connect to any pod, but for the API's port.
  - apiVersion: networking.k8s.io/v1
    kind: NetworkPolicy
    metadata: {name: weighbridge}
    spec:
      podSelector:
        matchLabels: {app.kubernetes.io/name: weighbridge}
      policyTypes: [Ingress]
      ingress:
        - ports: [{port: 8000}]

  - apiVersion: networking.k8s.io/v1
    kind: Ingress
    metadata: {name: weighbridge}
    spec:
      tls:
        - {hosts: [weighbridge.example.org], secretName: weighbridge-tls}
      rules:
        - host: weighbridge.example.org
          http:
            paths:
              - path: /
                pathType: Prefix
                backend:
                  service: {name: weighbridge, port: {name: http}}

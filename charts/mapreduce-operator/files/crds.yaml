---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    helm.sh/resource-policy: keep
  name: mapreducejobs.mapreduce.dev
spec:
  group: mapreduce.dev
  names:
    kind: MapReduceJob
    plural: mapreducejobs
    shortNames:
    - mrj
    singular: mapreducejob
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.summary.maps
      name: Maps
      type: string
    - jsonPath: .status.summary.reduces
      name: Reduces
      type: string
    - jsonPath: .status.workers
      name: Workers
      type: integer
    - jsonPath: .status.startTime
      name: Started
      type: date
    - jsonPath: .status.summary.duration
      name: Duration
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.summary.message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: A MapReduce job. The operator runs it with one master pod and some worker pods.
        properties:
          spec:
            description: "A MapReduce job: what it computes, and the pods that run it."
            properties:
              activeDeadlineSeconds:
                description: Fails the job this long after it started or was resumed.
                format: uint32
                minimum: 1.0
                type: integer
                x-kubernetes-validations:
                - message: >-
                    only suspend, workers.replicas and ttlSecondsAfterFinished can change; delete
                    the job and apply it again
                  rule: self == oldSelf
              env:
                description: Environment variables, as in a pod. A local run uses the literal values.
                items:
                  description: EnvVar represents an environment variable present in a Container.
                  properties:
                    name:
                      description: Name of the environment variable. Must be a C_IDENTIFIER.
                      type: string
                    value:
                      description: "Variable references $(VAR_NAME) are expanded using the previously defined environment variables in the container and any service environment variables. If a variable cannot be resolved, the reference in the input string will be unchanged. Double $$ are reduced to a single $, which allows for escaping the $(VAR_NAME) syntax: i.e. \"$$(VAR_NAME)\" will produce the string literal \"$(VAR_NAME)\". Escaped references will never be expanded, regardless of whether the variable exists or not. Defaults to \"\"."
                      type: string
                    valueFrom:
                      description: >-
                        Source for the environment variable's value. Cannot be used if value is not
                        empty.
                      properties:
                        configMapKeyRef:
                          description: Selects a key of a ConfigMap.
                          properties:
                            key:
                              description: The key to select.
                              type: string
                            name:
                              description: "Name of the referent. This field is effectively required, but due to backwards compatibility is allowed to be empty. Instances of this type with an empty value here are almost certainly wrong. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names"
                              type: string
                            optional:
                              description: Specify whether the ConfigMap or its key must be defined
                              type: boolean
                          required:
                          - key
                          - name
                          type: object
                        fieldRef:
                          description: "Selects a field of the pod: supports metadata.name, metadata.namespace, `metadata.labels['<KEY>']`, `metadata.annotations['<KEY>']`, spec.nodeName, spec.serviceAccountName, status.hostIP, status.podIP, status.podIPs."
                          properties:
                            apiVersion:
                              description: Version of the schema the FieldPath is written in terms of, defaults to "v1".
                              type: string
                            fieldPath:
                              description: Path of the field to select in the specified API version.
                              type: string
                          required:
                          - fieldPath
                          type: object
                        resourceFieldRef:
                          description: "Selects a resource of the container: only resources limits and requests (limits.cpu, limits.memory, limits.ephemeral-storage, requests.cpu, requests.memory and requests.ephemeral-storage) are currently supported."
                          properties:
                            containerName:
                              description: "Container name: required for volumes, optional for env vars"
                              type: string
                            divisor:
                              description: Specifies the output format of the exposed resources, defaults to "1"
                              x-kubernetes-int-or-string: true
                            resource:
                              description: "Required: resource to select"
                              type: string
                          required:
                          - resource
                          type: object
                        secretKeyRef:
                          description: Selects a key of a secret in the pod's namespace
                          properties:
                            key:
                              description: The key of the secret to select from.  Must be a valid secret key.
                              type: string
                            name:
                              description: "Name of the referent. This field is effectively required, but due to backwards compatibility is allowed to be empty. Instances of this type with an empty value here are almost certainly wrong. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names"
                              type: string
                            optional:
                              description: Specify whether the Secret or its key must be defined
                              type: boolean
                          required:
                          - key
                          - name
                          type: object
                      type: object
                  required:
                  - name
                  type: object
                type: array
                x-kubernetes-validations:
                - message: >-
                    only suspend, workers.replicas and ttlSecondsAfterFinished can change; delete
                    the job and apply it again
                  rule: self == oldSelf
              envFrom:
                description: |-
                  Secrets and ConfigMaps to take the environment from, as in a pod. S3 credentials come this
                  way.
                items:
                  description: EnvFromSource represents the source of a set of ConfigMaps or Secrets
                  properties:
                    configMapRef:
                      description: The ConfigMap to select from
                      properties:
                        name:
                          description: "Name of the referent. This field is effectively required, but due to backwards compatibility is allowed to be empty. Instances of this type with an empty value here are almost certainly wrong. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names"
                          type: string
                        optional:
                          description: Specify whether the ConfigMap must be defined
                          type: boolean
                      required:
                      - name
                      type: object
                    prefix:
                      description: >-
                        Optional text to prepend to the name of each environment variable. Must be a
                        C_IDENTIFIER.
                      type: string
                    secretRef:
                      description: The Secret to select from
                      properties:
                        name:
                          description: "Name of the referent. This field is effectively required, but due to backwards compatibility is allowed to be empty. Instances of this type with an empty value here are almost certainly wrong. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names"
                          type: string
                        optional:
                          description: Specify whether the Secret must be defined
                          type: boolean
                      required:
                      - name
                      type: object
                  type: object
                type: array
                x-kubernetes-validations:
                - message: >-
                    only suspend, workers.replicas and ttlSecondsAfterFinished can change; delete
                    the job and apply it again
                  rule: self == oldSelf
              executable:
                description: |-
                  A Rust program built on the mapreduce library: a `files` name or a path in the image.
                  Its functions join the built-in ones.
                type: string
                x-kubernetes-validations:
                - message: >-
                    only suspend, workers.replicas and ttlSecondsAfterFinished can change; delete
                    the job and apply it again
                  rule: self == oldSelf
              faults:
                description: How failures are handled.
                properties:
                  backupTasks:
                    description: Whether a straggler gets a second attempt on another node. Default Enabled.
                    enum:
                    - Enabled
                    - Disabled
                    - null
                    type: string
                  maxAttempts:
                    description: >-
                      How often a task's program may fail before the job does. Lost pods do not
                      count. Default 4.
                    format: uint32
                    minimum: 1.0
                    type: integer
                  skipBadFiles:
                    description: How many unreadable files, such as a truncated .gz, may be left out. Default 0.
                    format: uint32
                    minimum: 0.0
                    type: integer
                  skipBadRecords:
                    description: How many records that keep failing a program may be left out. Default 0.
                    format: uint32
                    minimum: 0.0
                    type: integer
                  taskTimeoutSeconds:
                    description: |-
                      Fails an attempt that neither reads, writes nor reports for this long. 0 is never. Default
                      600.
                    format: uint32
                    minimum: 0.0
                    type: integer
                type: object
                x-kubernetes-validations:
                - message: >-
                    only suspend, workers.replicas and ttlSecondsAfterFinished can change; delete
                    the job and apply it again
                  rule: self == oldSelf
              files:
                description: Files put in each task's working folder, executable.
                items:
                  description: A file that tasks find in their working folder.
                  properties:
                    content:
                      description: The file's text. Give this or `url`.
                      type: string
                    name:
                      description: The name in the working folder, or a path below it such as `helpers/text.py`.
                      type: string
                    unpack:
                      description: Unpacks a .zip, .jar, .tar, .tar.gz or .tgz `url` into a folder called `name`.
                      type: boolean
                    url:
                      description: |-
                        Where to get the file, or a whole folder: `s3://`, `file://` or a path relative to the job
                        file. It is read with `output.s3`.
                      type: string
                  required:
                  - name
                  type: object
                  x-kubernetes-validations:
                  - message: needs exactly one of content and url
                    rule: has(self.content) != has(self.url)
                maxItems: 256
                type: array
                x-kubernetes-validations:
                - message: >-
                    only suspend, workers.replicas and ttlSecondsAfterFinished can change; delete
                    the job and apply it again
                  rule: self == oldSelf
              image:
                description: |-
                  The workers' image: any Linux image, with nothing of ours. The default has sh and the usual
                  text tools, or Python if the job needs that.
                type: string
                x-kubernetes-validations:
                - message: >-
                    only suspend, workers.replicas and ttlSecondsAfterFinished can change; delete
                    the job and apply it again
                  rule: self == oldSelf
              inputs:
                description: >-
                  What the first step reads. One key's values reach a reducer in this order,
                  files by name.
                items:
                  description: One source of records.
                  properties:
                    columns:
                      description: "Rows: the columns to keep, in this order. `user.id` reaches into an object."
                      items:
                        type: string
                      type: array
                    comment:
                      description: "Csv and Lines: lines that start with this are dropped."
                      type: string
                    count:
                      description: "Range: how many numbers, from 0."
                      format: uint64
                      minimum: 0.0
                      type: integer
                    delimiter:
                      description: "Csv: the character between columns. Default a comma, or the only one that the header has."
                      type: string
                    encoding:
                      description: "Csv and Lines: the text's encoding, such as windows-1252. Default UTF-8."
                      type: string
                    escape:
                      description: "Csv: the character before a quote inside a quoted value. By default the quote is doubled."
                      type: string
                    format:
                      description: How bytes become records.
                      enum:
                      - Lines
                      - Csv
                      - Json
                      - Parquet
                      - WholeFile
                      - Fixed
                      - Records
                      - Range
                      - Custom
                      type: string
                    header:
                      description: "Csv: whether the first row names the columns. Without one they are numbered from 1."
                      type: boolean
                    keyBytes:
                      description: "Fixed: how many leading bytes are the key. Default all."
                      format: uint32
                      minimum: 0.0
                      type: integer
                    locality:
                      description: Which nodes hold the data, so that maps run next to it.
                      properties:
                        cache:
                          description: "Cached: where, and how much."
                          properties:
                            size:
                              description: The most that this namespace keeps on one node, such as 50Gi.
                              x-kubernetes-int-or-string: true
                            volume:
                              description: The name of an entry in `volumes` that stays on its node, such as a hostPath.
                              type: string
                          required:
                          - size
                          - volume
                          type: object
                        mode:
                          description: |-
                            PerNode: each node has its own files at this path. Replicated: the same path on several
                            nodes is one file. Cached: S3 data, kept in a folder on each node between jobs.
                          enum:
                          - PerNode
                          - Replicated
                          - Cached
                          type: string
                        nodeSelector:
                          additionalProperties:
                            type: string
                          description: The labels of the nodes that hold the data. Default all nodes that take pods.
                          type: object
                        onMissingNode:
                          description: What to do without a node's listing.
                          enum:
                          - Fail
                          - Skip
                          type: string
                      required:
                      - mode
                      type: object
                    map:
                      description: This input's own map program, in place of the step's. For joins.
                      properties:
                        args:
                          additionalProperties:
                            x-kubernetes-int-or-string: true
                          description: The function's arguments.
                          type: object
                        command:
                          description: "A program and its arguments, run with no shell: lines on stdin, lines on stdout."
                          items:
                            type: string
                          type: array
                        function:
                          description: A built-in function, or one in `executable`. Give this, `command` or `python`.
                          type: string
                        python:
                          description: >-
                            A Python function or class, as `module:name`. The module is in `files` or in a
                            package.
                          type: string
                      type: object
                      x-kubernetes-validations:
                      - message: needs exactly one of function, command and python
                        rule: "(has(self.__function__) ? 1 : 0) + (has(self.command) ? 1 : 0) + (has(self.python) ? 1 : 0) == 1"
                    processPerFile:
                      description: Whether a command starts anew for each file of a split. Default true.
                      type: boolean
                    quote:
                      description: "Csv: the character that quotes a value. Default a double quote. Empty turns quoting off."
                      type: string
                    reader:
                      description: "Custom: the reader in `executable`."
                      properties:
                        args:
                          additionalProperties:
                            x-kubernetes-int-or-string: true
                          description: The function's arguments.
                          type: object
                        function:
                          description: The name it is registered under.
                          type: string
                      required:
                      - function
                      type: object
                    recordBytes:
                      description: "Fixed: the size of a record."
                      format: uint32
                      minimum: 1.0
                      type: integer
                    rowsAt:
                      description: "Json: the member that holds the array of rows."
                      type: string
                    s3:
                      description: S3 settings that differ from the environment.
                      properties:
                        anonymous:
                          description: Sends no credentials, for a public bucket.
                          type: boolean
                        caBundle:
                          description: "More CA certificates to trust: PEM text, or the path of a PEM file."
                          type: string
                        endpoint:
                          description: The server's `https://` or `http://` URL.
                          type: string
                        nodeRole:
                          description: >-
                            Allows credentials from the instance metadata service when the environment has
                            none.
                          type: boolean
                        region:
                          description: The bucket's region.
                          type: string
                      type: object
                    skipRows:
                      description: "Csv and Lines: lines to drop at the start of each file."
                      format: uint32
                      minimum: 0.0
                      type: integer
                    splitSize:
                      description: >-
                        Bytes for one map task, such as 64Mi. The default follows the input's size, at
                        most 256Mi.
                      x-kubernetes-int-or-string: true
                    step:
                      description: Reads the output of the earlier step of this name, in place of `url`.
                      type: string
                    types:
                      additionalProperties:
                        type: string
                      description: "Rows: gives columns a type: Text, Integer, Float, Decimal(P,S), Boolean, Date or Timestamp."
                      type: object
                    url:
                      description: |-
                        A file, a folder (recursive) or a glob: `s3://`, `file://` or a path relative to the job
                        file. Names below it that start with `_` or `.` are skipped, but for folders such as
                        `_day=2`. Compressed files, such as `.gz`, `.zst`, `.bz2` and `.xz`, are decompressed.
                      type: string
                    where:
                      description: "Rows: keeps those that meet these conditions on a column and constants, in SQL's syntax."
                      type: string
                    withSource:
                      description: Puts the file's URL (and node, if it has one) and a tab before each record.
                      type: boolean
                  type: object
                  x-kubernetes-validations:
                  - message: needs a url or a step
                    rule: >-
                      has(self.url) || has(self.step) || (has(self.format) && self.format in
                      ['Range', 'Custom'])
                maxItems: 256
                minItems: 1
                type: array
                x-kubernetes-validations:
                - message: >-
                    only suspend, workers.replicas and ttlSecondsAfterFinished can change; delete
                    the job and apply it again
                  rule: self == oldSelf
              master:
                description: The master pod.
                properties:
                  podTemplate:
                    description: Merged over the pod that the operator makes. Its container is called `master`.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  resources:
                    description: As in a container. The default requests 50m of CPU and 128Mi of memory.
                    properties:
                      claims:
                        description: |-
                          Claims lists the names of resources, defined in spec.resourceClaims, that are used by this container.

                          This is an alpha field and requires enabling the DynamicResourceAllocation feature gate.

                          This field is immutable. It can only be set for containers.
                        items:
                          description: ResourceClaim references one entry in PodSpec.ResourceClaims.
                          properties:
                            name:
                              description: >-
                                Name must match the name of one entry in pod.spec.resourceClaims of the Pod
                                where this field is used. It makes that resource available inside a container.
                              type: string
                            request:
                              description: >-
                                Request is the name chosen for a request in the referenced claim. If empty,
                                everything from the claim is made available, otherwise only the result of this
                                request.
                              type: string
                          required:
                          - name
                          type: object
                        type: array
                      limits:
                        additionalProperties:
                          description: |-
                            Quantity is a fixed-point representation of a number. It provides convenient marshaling/unmarshaling in JSON and YAML, in addition to String() and AsInt64() accessors.

                            The serialization format is:

                            ``` <quantity>        ::= <signedNumber><suffix>

                            	(Note that <suffix> may be empty, from the "" case in <decimalSI>.)

                            <digit>           ::= 0 | 1 | ... | 9 <digits>          ::= <digit> | <digit><digits> <number>          ::= <digits> | <digits>.<digits> | <digits>. | .<digits> <sign>            ::= "+" | "-" <signedNumber>    ::= <number> | <sign><number> <suffix>          ::= <binarySI> | <decimalExponent> | <decimalSI> <binarySI>        ::= Ki | Mi | Gi | Ti | Pi | Ei

                            	(International System of units; See: http://physics.nist.gov/cuu/Units/binary.html)

                            <decimalSI>       ::= m | "" | k | M | G | T | P | E

                            	(Note that 1024 = 1Ki but 1000 = 1k; I didn't choose the capitalization.)

                            <decimalExponent> ::= "e" <signedNumber> | "E" <signedNumber> ```

                            No matter which of the three exponent forms is used, no quantity may represent a number greater than 2^63-1 in magnitude, nor may it have more than 3 decimal places. Numbers larger or more precise will be capped or rounded up. (E.g.: 0.1m will rounded up to 1m.) This may be extended in the future if we require larger or smaller quantities.

                            When a Quantity is parsed from a string, it will remember the type of suffix it had, and will use the same type again when it is serialized.

                            Before serializing, Quantity will be put in "canonical form". This means that Exponent/suffix will be adjusted up or down (with a corresponding increase or decrease in Mantissa) such that:

                            - No precision is lost - No fractional digits will be emitted - The exponent (or suffix) is as large as possible.

                            The sign will be omitted unless the number is negative.

                            Examples:

                            - 1.5 will be serialized as "1500m" - 1.5Gi will be serialized as "1536Mi"

                            Note that the quantity will NEVER be internally represented by a floating point number. That is the whole point of this exercise.

                            Non-canonical values will still parse as long as they are well formed, but will be re-emitted in their canonical form. (So always use canonical form, or don't diff.)

                            This format is intended to make it difficult to use these numbers without writing some sort of special handling code in the hopes that that will cause implementors to also use a fixed point implementation.
                          x-kubernetes-int-or-string: true
                        description: "Limits describes the maximum amount of compute resources allowed. More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/"
                        type: object
                      requests:
                        additionalProperties:
                          description: |-
                            Quantity is a fixed-point representation of a number. It provides convenient marshaling/unmarshaling in JSON and YAML, in addition to String() and AsInt64() accessors.

                            The serialization format is:

                            ``` <quantity>        ::= <signedNumber><suffix>

                            	(Note that <suffix> may be empty, from the "" case in <decimalSI>.)

                            <digit>           ::= 0 | 1 | ... | 9 <digits>          ::= <digit> | <digit><digits> <number>          ::= <digits> | <digits>.<digits> | <digits>. | .<digits> <sign>            ::= "+" | "-" <signedNumber>    ::= <number> | <sign><number> <suffix>          ::= <binarySI> | <decimalExponent> | <decimalSI> <binarySI>        ::= Ki | Mi | Gi | Ti | Pi | Ei

                            	(International System of units; See: http://physics.nist.gov/cuu/Units/binary.html)

                            <decimalSI>       ::= m | "" | k | M | G | T | P | E

                            	(Note that 1024 = 1Ki but 1000 = 1k; I didn't choose the capitalization.)

                            <decimalExponent> ::= "e" <signedNumber> | "E" <signedNumber> ```

                            No matter which of the three exponent forms is used, no quantity may represent a number greater than 2^63-1 in magnitude, nor may it have more than 3 decimal places. Numbers larger or more precise will be capped or rounded up. (E.g.: 0.1m will rounded up to 1m.) This may be extended in the future if we require larger or smaller quantities.

                            When a Quantity is parsed from a string, it will remember the type of suffix it had, and will use the same type again when it is serialized.

                            Before serializing, Quantity will be put in "canonical form". This means that Exponent/suffix will be adjusted up or down (with a corresponding increase or decrease in Mantissa) such that:

                            - No precision is lost - No fractional digits will be emitted - The exponent (or suffix) is as large as possible.

                            The sign will be omitted unless the number is negative.

                            Examples:

                            - 1.5 will be serialized as "1500m" - 1.5Gi will be serialized as "1536Mi"

                            Note that the quantity will NEVER be internally represented by a floating point number. That is the whole point of this exercise.

                            Non-canonical values will still parse as long as they are well formed, but will be re-emitted in their canonical form. (So always use canonical form, or don't diff.)

                            This format is intended to make it difficult to use these numbers without writing some sort of special handling code in the hopes that that will cause implementors to also use a fixed point implementation.
                          x-kubernetes-int-or-string: true
                        description: "Requests describes the minimum amount of compute resources required. If Requests is omitted for a container, it defaults to Limits if that is explicitly specified, otherwise to an implementation-defined value. Requests cannot exceed Limits. More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/"
                        type: object
                    type: object
                type: object
                x-kubernetes-validations:
                - message: >-
                    only suspend, workers.replicas and ttlSecondsAfterFinished can change; delete
                    the job and apply it again
                  rule: self == oldSelf
              output:
                description: Where the last step's parts go.
                properties:
                  compression:
                    description: A compression format.
                    enum:
                    - Gzip
                    - Zstd
                    type: string
                  format:
                    description: How records become bytes.
                    enum:
                    - Lines
                    - Csv
                    - Json
                    - Parquet
                    - Fixed
                    - Records
                    - Custom
                    type: string
                  ifExists:
                    description: What to do about an earlier output.
                    enum:
                    - Fail
                    - Replace
                    - ReplacePartitions
                    type: string
                  partSize:
                    description: Starts a new file at about this many bytes, such as 128Mi.
                    x-kubernetes-int-or-string: true
                  partitionBy:
                    description: "Rows: puts them in Hive-style folders by these columns, such as `dt=2026-03-01/`."
                    items:
                      type: string
                    type: array
                  s3:
                    description: S3 settings that differ from the environment.
                    properties:
                      anonymous:
                        description: Sends no credentials, for a public bucket.
                        type: boolean
                      caBundle:
                        description: "More CA certificates to trust: PEM text, or the path of a PEM file."
                        type: string
                      endpoint:
                        description: The server's `https://` or `http://` URL.
                        type: string
                      nodeRole:
                        description: >-
                          Allows credentials from the instance metadata service when the environment has
                          none.
                        type: boolean
                      region:
                        description: The bucket's region.
                        type: string
                    type: object
                  types:
                    additionalProperties:
                      type: string
                    description: "Rows: gives columns a type, as an input's `types` does."
                    type: object
                  url:
                    description: "A folder: `s3://`, `file://` or a path relative to the job file."
                    type: string
                  writer:
                    description: "Custom: the writer in `executable`."
                    properties:
                      args:
                        additionalProperties:
                          x-kubernetes-int-or-string: true
                        description: The function's arguments.
                        type: object
                      function:
                        description: The name it is registered under.
                        type: string
                    required:
                    - function
                    type: object
                required:
                - url
                type: object
                x-kubernetes-validations:
                - message: >-
                    only suspend, workers.replicas and ttlSecondsAfterFinished can change; delete
                    the job and apply it again
                  rule: self == oldSelf
              params:
                description: |-
                  Names and their default values. `${params.NAME}` expands in URLs, `args` and `where`, and
                  commands get the variable MAPREDUCE_PARAM_NAME.
                type: object
                x-kubernetes-preserve-unknown-fields: true
                x-kubernetes-validations:
                - message: >-
                    only suspend, workers.replicas and ttlSecondsAfterFinished can change; delete
                    the job and apply it again
                  rule: self == oldSelf
              python:
                description: |-
                  The packages that Python programs import. With this field or a `python` program, a job that
                  names no image gets the operator's Python image.
                properties:
                  requirements:
                    description: |-
                      Packages as pip names them, such as `polars>=1.0`. They are resolved once for the job.
                      Commands can import them too.
                    items:
                      type: string
                    type: array
                type: object
                x-kubernetes-validations:
                - message: >-
                    only suspend, workers.replicas and ttlSecondsAfterFinished can change; delete
                    the job and apply it again
                  rule: self == oldSelf
              reuse:
                description: >-
                  Keeps finished work, so that the next run does only what its changed files or
                  steps need.
                properties:
                  url:
                    description: |-
                      A folder: `s3://`, `file://` or a path relative to the job file. It is reached with
                      `output.s3`. Jobs of different names may share it.
                    type: string
                  version:
                    description: |-
                      Any text or whole number. A new one drops all stored work, as is needed when a program reads
                      something that the job does not name, and that has changed.
                    x-kubernetes-int-or-string: true
                required:
                - url
                type: object
                x-kubernetes-validations:
                - message: >-
                    only suspend, workers.replicas and ttlSecondsAfterFinished can change; delete
                    the job and apply it again
                  rule: self == oldSelf
              serviceAccountName:
                description: The pods' service account, for a cloud role. Its API token is not mounted.
                type: string
                x-kubernetes-validations:
                - message: >-
                    only suspend, workers.replicas and ttlSecondsAfterFinished can change; delete
                    the job and apply it again
                  rule: self == oldSelf
              startDeadlineSeconds:
                description: |-
                  Fails a job that cannot start, or has nothing running, for this long. Time in a queue does
                  not count. Default 600.
                format: uint32
                minimum: 1.0
                type: integer
                x-kubernetes-validations:
                - message: >-
                    only suspend, workers.replicas and ttlSecondsAfterFinished can change; delete
                    the job and apply it again
                  rule: self == oldSelf
              steps:
                description: >-
                  The map and reduce steps. Each reads the one before it. By default the job only
                  copies.
                items:
                  description: One map, with an optional shuffle and reduce.
                  properties:
                    aggregate:
                      description: "What to compute for each group: entries such as `sum(bytes) as bytes`."
                      items:
                        type: string
                      type: array
                    combine:
                      description: Shrinks a map task's output before the shuffle. It may run any number of times.
                      properties:
                        args:
                          additionalProperties:
                            x-kubernetes-int-or-string: true
                          description: The function's arguments.
                          type: object
                        command:
                          description: "A program and its arguments, run with no shell: lines on stdin, lines on stdout."
                          items:
                            type: string
                          type: array
                        function:
                          description: A built-in function, or one in `executable`. Give this, `command` or `python`.
                          type: string
                        python:
                          description: >-
                            A Python function or class, as `module:name`. The module is in `files` or in a
                            package.
                          type: string
                      type: object
                      x-kubernetes-validations:
                      - message: needs exactly one of function, command and python
                        rule: "(has(self.__function__) ? 1 : 0) + (has(self.command) ? 1 : 0) + (has(self.python) ? 1 : 0) == 1"
                    from:
                      description: Inputs that the step reads in place of the step before. This starts a branch.
                      items:
                        description: One source of records.
                        properties:
                          columns:
                            description: "Rows: the columns to keep, in this order. `user.id` reaches into an object."
                            items:
                              type: string
                            type: array
                          comment:
                            description: "Csv and Lines: lines that start with this are dropped."
                            type: string
                          count:
                            description: "Range: how many numbers, from 0."
                            format: uint64
                            minimum: 0.0
                            type: integer
                          delimiter:
                            description: "Csv: the character between columns. Default a comma, or the only one that the header has."
                            type: string
                          encoding:
                            description: "Csv and Lines: the text's encoding, such as windows-1252. Default UTF-8."
                            type: string
                          escape:
                            description: "Csv: the character before a quote inside a quoted value. By default the quote is doubled."
                            type: string
                          format:
                            description: How bytes become records.
                            enum:
                            - Lines
                            - Csv
                            - Json
                            - Parquet
                            - WholeFile
                            - Fixed
                            - Records
                            - Range
                            - Custom
                            type: string
                          header:
                            description: "Csv: whether the first row names the columns. Without one they are numbered from 1."
                            type: boolean
                          keyBytes:
                            description: "Fixed: how many leading bytes are the key. Default all."
                            format: uint32
                            minimum: 0.0
                            type: integer
                          locality:
                            description: Which nodes hold the data, so that maps run next to it.
                            properties:
                              cache:
                                description: "Cached: where, and how much."
                                properties:
                                  size:
                                    description: The most that this namespace keeps on one node, such as 50Gi.
                                    x-kubernetes-int-or-string: true
                                  volume:
                                    description: The name of an entry in `volumes` that stays on its node, such as a hostPath.
                                    type: string
                                required:
                                - size
                                - volume
                                type: object
                              mode:
                                description: |-
                                  PerNode: each node has its own files at this path. Replicated: the same path on several
                                  nodes is one file. Cached: S3 data, kept in a folder on each node between jobs.
                                enum:
                                - PerNode
                                - Replicated
                                - Cached
                                type: string
                              nodeSelector:
                                additionalProperties:
                                  type: string
                                description: The labels of the nodes that hold the data. Default all nodes that take pods.
                                type: object
                              onMissingNode:
                                description: What to do without a node's listing.
                                enum:
                                - Fail
                                - Skip
                                type: string
                            required:
                            - mode
                            type: object
                          map:
                            description: This input's own map program, in place of the step's. For joins.
                            properties:
                              args:
                                additionalProperties:
                                  x-kubernetes-int-or-string: true
                                description: The function's arguments.
                                type: object
                              command:
                                description: "A program and its arguments, run with no shell: lines on stdin, lines on stdout."
                                items:
                                  type: string
                                type: array
                              function:
                                description: A built-in function, or one in `executable`. Give this, `command` or `python`.
                                type: string
                              python:
                                description: >-
                                  A Python function or class, as `module:name`. The module is in `files` or in a
                                  package.
                                type: string
                            type: object
                            x-kubernetes-validations:
                            - message: needs exactly one of function, command and python
                              rule: "(has(self.__function__) ? 1 : 0) + (has(self.command) ? 1 : 0) + (has(self.python) ? 1 : 0) == 1"
                          processPerFile:
                            description: Whether a command starts anew for each file of a split. Default true.
                            type: boolean
                          quote:
                            description: "Csv: the character that quotes a value. Default a double quote. Empty turns quoting off."
                            type: string
                          reader:
                            description: "Custom: the reader in `executable`."
                            properties:
                              args:
                                additionalProperties:
                                  x-kubernetes-int-or-string: true
                                description: The function's arguments.
                                type: object
                              function:
                                description: The name it is registered under.
                                type: string
                            required:
                            - function
                            type: object
                          recordBytes:
                            description: "Fixed: the size of a record."
                            format: uint32
                            minimum: 1.0
                            type: integer
                          rowsAt:
                            description: "Json: the member that holds the array of rows."
                            type: string
                          s3:
                            description: S3 settings that differ from the environment.
                            properties:
                              anonymous:
                                description: Sends no credentials, for a public bucket.
                                type: boolean
                              caBundle:
                                description: "More CA certificates to trust: PEM text, or the path of a PEM file."
                                type: string
                              endpoint:
                                description: The server's `https://` or `http://` URL.
                                type: string
                              nodeRole:
                                description: >-
                                  Allows credentials from the instance metadata service when the environment has
                                  none.
                                type: boolean
                              region:
                                description: The bucket's region.
                                type: string
                            type: object
                          skipRows:
                            description: "Csv and Lines: lines to drop at the start of each file."
                            format: uint32
                            minimum: 0.0
                            type: integer
                          splitSize:
                            description: >-
                              Bytes for one map task, such as 64Mi. The default follows the input's size, at
                              most 256Mi.
                            x-kubernetes-int-or-string: true
                          step:
                            description: Reads the output of the earlier step of this name, in place of `url`.
                            type: string
                          types:
                            additionalProperties:
                              type: string
                            description: "Rows: gives columns a type: Text, Integer, Float, Decimal(P,S), Boolean, Date or Timestamp."
                            type: object
                          url:
                            description: |-
                              A file, a folder (recursive) or a glob: `s3://`, `file://` or a path relative to the job
                              file. Names below it that start with `_` or `.` are skipped, but for folders such as
                              `_day=2`. Compressed files, such as `.gz`, `.zst`, `.bz2` and `.xz`, are decompressed.
                            type: string
                          where:
                            description: "Rows: keeps those that meet these conditions on a column and constants, in SQL's syntax."
                            type: string
                          withSource:
                            description: Puts the file's URL (and node, if it has one) and a tab before each record.
                            type: boolean
                        type: object
                        x-kubernetes-validations:
                        - message: needs a url or a step
                          rule: >-
                            has(self.url) || has(self.step) || (has(self.format) && self.format in
                            ['Range', 'Custom'])
                      maxItems: 256
                      type: array
                    groupBy:
                      description: The columns that make a group of rows. Null is a group of its own.
                      items:
                        type: string
                      type: array
                    inputs:
                      description: More inputs, read after the output of the step before, in every round.
                      items:
                        description: One source of records.
                        properties:
                          columns:
                            description: "Rows: the columns to keep, in this order. `user.id` reaches into an object."
                            items:
                              type: string
                            type: array
                          comment:
                            description: "Csv and Lines: lines that start with this are dropped."
                            type: string
                          count:
                            description: "Range: how many numbers, from 0."
                            format: uint64
                            minimum: 0.0
                            type: integer
                          delimiter:
                            description: "Csv: the character between columns. Default a comma, or the only one that the header has."
                            type: string
                          encoding:
                            description: "Csv and Lines: the text's encoding, such as windows-1252. Default UTF-8."
                            type: string
                          escape:
                            description: "Csv: the character before a quote inside a quoted value. By default the quote is doubled."
                            type: string
                          format:
                            description: How bytes become records.
                            enum:
                            - Lines
                            - Csv
                            - Json
                            - Parquet
                            - WholeFile
                            - Fixed
                            - Records
                            - Range
                            - Custom
                            type: string
                          header:
                            description: "Csv: whether the first row names the columns. Without one they are numbered from 1."
                            type: boolean
                          keyBytes:
                            description: "Fixed: how many leading bytes are the key. Default all."
                            format: uint32
                            minimum: 0.0
                            type: integer
                          locality:
                            description: Which nodes hold the data, so that maps run next to it.
                            properties:
                              cache:
                                description: "Cached: where, and how much."
                                properties:
                                  size:
                                    description: The most that this namespace keeps on one node, such as 50Gi.
                                    x-kubernetes-int-or-string: true
                                  volume:
                                    description: The name of an entry in `volumes` that stays on its node, such as a hostPath.
                                    type: string
                                required:
                                - size
                                - volume
                                type: object
                              mode:
                                description: |-
                                  PerNode: each node has its own files at this path. Replicated: the same path on several
                                  nodes is one file. Cached: S3 data, kept in a folder on each node between jobs.
                                enum:
                                - PerNode
                                - Replicated
                                - Cached
                                type: string
                              nodeSelector:
                                additionalProperties:
                                  type: string
                                description: The labels of the nodes that hold the data. Default all nodes that take pods.
                                type: object
                              onMissingNode:
                                description: What to do without a node's listing.
                                enum:
                                - Fail
                                - Skip
                                type: string
                            required:
                            - mode
                            type: object
                          map:
                            description: This input's own map program, in place of the step's. For joins.
                            properties:
                              args:
                                additionalProperties:
                                  x-kubernetes-int-or-string: true
                                description: The function's arguments.
                                type: object
                              command:
                                description: "A program and its arguments, run with no shell: lines on stdin, lines on stdout."
                                items:
                                  type: string
                                type: array
                              function:
                                description: A built-in function, or one in `executable`. Give this, `command` or `python`.
                                type: string
                              python:
                                description: >-
                                  A Python function or class, as `module:name`. The module is in `files` or in a
                                  package.
                                type: string
                            type: object
                            x-kubernetes-validations:
                            - message: needs exactly one of function, command and python
                              rule: "(has(self.__function__) ? 1 : 0) + (has(self.command) ? 1 : 0) + (has(self.python) ? 1 : 0) == 1"
                          processPerFile:
                            description: Whether a command starts anew for each file of a split. Default true.
                            type: boolean
                          quote:
                            description: "Csv: the character that quotes a value. Default a double quote. Empty turns quoting off."
                            type: string
                          reader:
                            description: "Custom: the reader in `executable`."
                            properties:
                              args:
                                additionalProperties:
                                  x-kubernetes-int-or-string: true
                                description: The function's arguments.
                                type: object
                              function:
                                description: The name it is registered under.
                                type: string
                            required:
                            - function
                            type: object
                          recordBytes:
                            description: "Fixed: the size of a record."
                            format: uint32
                            minimum: 1.0
                            type: integer
                          rowsAt:
                            description: "Json: the member that holds the array of rows."
                            type: string
                          s3:
                            description: S3 settings that differ from the environment.
                            properties:
                              anonymous:
                                description: Sends no credentials, for a public bucket.
                                type: boolean
                              caBundle:
                                description: "More CA certificates to trust: PEM text, or the path of a PEM file."
                                type: string
                              endpoint:
                                description: The server's `https://` or `http://` URL.
                                type: string
                              nodeRole:
                                description: >-
                                  Allows credentials from the instance metadata service when the environment has
                                  none.
                                type: boolean
                              region:
                                description: The bucket's region.
                                type: string
                            type: object
                          skipRows:
                            description: "Csv and Lines: lines to drop at the start of each file."
                            format: uint32
                            minimum: 0.0
                            type: integer
                          splitSize:
                            description: >-
                              Bytes for one map task, such as 64Mi. The default follows the input's size, at
                              most 256Mi.
                            x-kubernetes-int-or-string: true
                          step:
                            description: Reads the output of the earlier step of this name, in place of `url`.
                            type: string
                          types:
                            additionalProperties:
                              type: string
                            description: "Rows: gives columns a type: Text, Integer, Float, Decimal(P,S), Boolean, Date or Timestamp."
                            type: object
                          url:
                            description: |-
                              A file, a folder (recursive) or a glob: `s3://`, `file://` or a path relative to the job
                              file. Names below it that start with `_` or `.` are skipped, but for folders such as
                              `_day=2`. Compressed files, such as `.gz`, `.zst`, `.bz2` and `.xz`, are decompressed.
                            type: string
                          where:
                            description: "Rows: keeps those that meet these conditions on a column and constants, in SQL's syntax."
                            type: string
                          withSource:
                            description: Puts the file's URL (and node, if it has one) and a tab before each record.
                            type: boolean
                        type: object
                        x-kubernetes-validations:
                        - message: needs a url or a step
                          rule: >-
                            has(self.url) || has(self.step) || (has(self.format) && self.format in
                            ['Range', 'Custom'])
                      maxItems: 256
                      type: array
                    join:
                      description: Joins another input to the rows, after `map`.
                      properties:
                        kind:
                          description: Which rows a join gives.
                          enum:
                          - Inner
                          - Left
                          - Full
                          - Semi
                          - Anti
                          type: string
                        using:
                          description: "The keys: a column of both sides, or `left_column = right_column`."
                          items:
                            type: string
                          type: array
                        with:
                          description: The right side.
                          properties:
                            columns:
                              description: "Rows: the columns to keep, in this order. `user.id` reaches into an object."
                              items:
                                type: string
                              type: array
                            comment:
                              description: "Csv and Lines: lines that start with this are dropped."
                              type: string
                            count:
                              description: "Range: how many numbers, from 0."
                              format: uint64
                              minimum: 0.0
                              type: integer
                            delimiter:
                              description: "Csv: the character between columns. Default a comma, or the only one that the header has."
                              type: string
                            encoding:
                              description: "Csv and Lines: the text's encoding, such as windows-1252. Default UTF-8."
                              type: string
                            escape:
                              description: "Csv: the character before a quote inside a quoted value. By default the quote is doubled."
                              type: string
                            format:
                              description: How bytes become records.
                              enum:
                              - Lines
                              - Csv
                              - Json
                              - Parquet
                              - WholeFile
                              - Fixed
                              - Records
                              - Range
                              - Custom
                              type: string
                            header:
                              description: "Csv: whether the first row names the columns. Without one they are numbered from 1."
                              type: boolean
                            keyBytes:
                              description: "Fixed: how many leading bytes are the key. Default all."
                              format: uint32
                              minimum: 0.0
                              type: integer
                            locality:
                              description: Which nodes hold the data, so that maps run next to it.
                              properties:
                                cache:
                                  description: "Cached: where, and how much."
                                  properties:
                                    size:
                                      description: The most that this namespace keeps on one node, such as 50Gi.
                                      x-kubernetes-int-or-string: true
                                    volume:
                                      description: The name of an entry in `volumes` that stays on its node, such as a hostPath.
                                      type: string
                                  required:
                                  - size
                                  - volume
                                  type: object
                                mode:
                                  description: |-
                                    PerNode: each node has its own files at this path. Replicated: the same path on several
                                    nodes is one file. Cached: S3 data, kept in a folder on each node between jobs.
                                  enum:
                                  - PerNode
                                  - Replicated
                                  - Cached
                                  type: string
                                nodeSelector:
                                  additionalProperties:
                                    type: string
                                  description: The labels of the nodes that hold the data. Default all nodes that take pods.
                                  type: object
                                onMissingNode:
                                  description: What to do without a node's listing.
                                  enum:
                                  - Fail
                                  - Skip
                                  type: string
                              required:
                              - mode
                              type: object
                            map:
                              description: This input's own map program, in place of the step's. For joins.
                              properties:
                                args:
                                  additionalProperties:
                                    x-kubernetes-int-or-string: true
                                  description: The function's arguments.
                                  type: object
                                command:
                                  description: "A program and its arguments, run with no shell: lines on stdin, lines on stdout."
                                  items:
                                    type: string
                                  type: array
                                function:
                                  description: A built-in function, or one in `executable`. Give this, `command` or `python`.
                                  type: string
                                python:
                                  description: >-
                                    A Python function or class, as `module:name`. The module is in `files` or in a
                                    package.
                                  type: string
                              type: object
                              x-kubernetes-validations:
                              - message: needs exactly one of function, command and python
                                rule: "(has(self.__function__) ? 1 : 0) + (has(self.command) ? 1 : 0) + (has(self.python) ? 1 : 0) == 1"
                            processPerFile:
                              description: Whether a command starts anew for each file of a split. Default true.
                              type: boolean
                            quote:
                              description: "Csv: the character that quotes a value. Default a double quote. Empty turns quoting off."
                              type: string
                            reader:
                              description: "Custom: the reader in `executable`."
                              properties:
                                args:
                                  additionalProperties:
                                    x-kubernetes-int-or-string: true
                                  description: The function's arguments.
                                  type: object
                                function:
                                  description: The name it is registered under.
                                  type: string
                              required:
                              - function
                              type: object
                            recordBytes:
                              description: "Fixed: the size of a record."
                              format: uint32
                              minimum: 1.0
                              type: integer
                            rowsAt:
                              description: "Json: the member that holds the array of rows."
                              type: string
                            s3:
                              description: S3 settings that differ from the environment.
                              properties:
                                anonymous:
                                  description: Sends no credentials, for a public bucket.
                                  type: boolean
                                caBundle:
                                  description: "More CA certificates to trust: PEM text, or the path of a PEM file."
                                  type: string
                                endpoint:
                                  description: The server's `https://` or `http://` URL.
                                  type: string
                                nodeRole:
                                  description: >-
                                    Allows credentials from the instance metadata service when the environment has
                                    none.
                                  type: boolean
                                region:
                                  description: The bucket's region.
                                  type: string
                              type: object
                            skipRows:
                              description: "Csv and Lines: lines to drop at the start of each file."
                              format: uint32
                              minimum: 0.0
                              type: integer
                            splitSize:
                              description: >-
                                Bytes for one map task, such as 64Mi. The default follows the input's size, at
                                most 256Mi.
                              x-kubernetes-int-or-string: true
                            step:
                              description: Reads the output of the earlier step of this name, in place of `url`.
                              type: string
                            types:
                              additionalProperties:
                                type: string
                              description: "Rows: gives columns a type: Text, Integer, Float, Decimal(P,S), Boolean, Date or Timestamp."
                              type: object
                            url:
                              description: |-
                                A file, a folder (recursive) or a glob: `s3://`, `file://` or a path relative to the job
                                file. Names below it that start with `_` or `.` are skipped, but for folders such as
                                `_day=2`. Compressed files, such as `.gz`, `.zst`, `.bz2` and `.xz`, are decompressed.
                              type: string
                            where:
                              description: "Rows: keeps those that meet these conditions on a column and constants, in SQL's syntax."
                              type: string
                            withSource:
                              description: Puts the file's URL (and node, if it has one) and a tab before each record.
                              type: boolean
                          type: object
                          x-kubernetes-validations:
                          - message: needs a url or a step
                            rule: >-
                              has(self.url) || has(self.step) || (has(self.format) && self.format in
                              ['Range', 'Custom'])
                      required:
                      - using
                      - with
                      type: object
                    key:
                      description: How lines are cut into key and value, and how keys are grouped and ordered.
                      properties:
                        alwaysSeparate:
                          description: Always writes a tab after the key, also when there is no value, as Hadoop does.
                          type: boolean
                        fields:
                          description: How many leading fields of a line are its key. Default 1.
                          format: uint32
                          maximum: 256.0
                          minimum: 1.0
                          type: integer
                        groupFields:
                          description: How many leading key fields make one reduce call. Default all.
                          format: uint32
                          minimum: 1.0
                          type: integer
                        order:
                          description: The fields to sort by, first to last. Fields left out follow as ascending bytes.
                          items:
                            description: How one key field sorts.
                            properties:
                              descending:
                                description: Largest first.
                                type: boolean
                              field:
                                description: The field, counted from 1.
                                format: uint32
                                minimum: 1.0
                                type: integer
                              numeric:
                                description: >-
                                  Compares as a decimal number. An empty field sorts first; other text is an
                                  error.
                                type: boolean
                            required:
                            - field
                            type: object
                          type: array
                        separator:
                          description: The text between fields. Default a tab.
                          type: string
                        valueSeparator:
                          description: |-
                            Ends the key where this text first occurs, so that `separator` only splits the key into its
                            fields. The last of them takes the rest of the key. For commands and the function identity.
                          type: string
                      type: object
                    limit:
                      description: Keeps only this many rows of each group, or of the whole step.
                      format: uint64
                      minimum: 0.0
                      type: integer
                    map:
                      description: Turns input records into keys and values. Default the function identity.
                      properties:
                        args:
                          additionalProperties:
                            x-kubernetes-int-or-string: true
                          description: The function's arguments.
                          type: object
                        command:
                          description: "A program and its arguments, run with no shell: lines on stdin, lines on stdout."
                          items:
                            type: string
                          type: array
                        function:
                          description: A built-in function, or one in `executable`. Give this, `command` or `python`.
                          type: string
                        python:
                          description: >-
                            A Python function or class, as `module:name`. The module is in `files` or in a
                            package.
                          type: string
                      type: object
                      x-kubernetes-validations:
                      - message: needs exactly one of function, command and python
                        rule: "(has(self.__function__) ? 1 : 0) + (has(self.command) ? 1 : 0) + (has(self.python) ? 1 : 0) == 1"
                    name:
                      description: |-
                        Its name in the status, in errors, in its tasks' names and for `--until`. The default is
                        `step-N`, counted from 1.
                      type: string
                    orderBy:
                      description: "The order of each group's rows, or of all rows: entries such as `ts desc` or `random(7)`."
                      items:
                        type: string
                      type: array
                    partition:
                      description: How keys are spread over parts.
                      properties:
                        args:
                          additionalProperties:
                            x-kubernetes-int-or-string: true
                          description: The partitioner's arguments.
                          type: object
                        count:
                          description: >-
                            The number of parts, and so of reduce tasks. The default follows the input's
                            size.
                          format: uint32
                          maximum: 65536.0
                          minimum: 1.0
                          type: integer
                        fields:
                          description: How many leading key fields choose the part. Default `key.groupFields`.
                          format: uint32
                          minimum: 1.0
                          type: integer
                        function:
                          description: A partitioner in `executable`, in place of `method`.
                          type: string
                        method:
                          description: A built-in way to choose a key's part.
                          enum:
                          - Hash
                          - Range
                          type: string
                      type: object
                    reduce:
                      description: |-
                        Gets each key's values, keys in order. Without it the step is map-only and keeps input
                        order.
                      properties:
                        args:
                          additionalProperties:
                            x-kubernetes-int-or-string: true
                          description: The function's arguments.
                          type: object
                        command:
                          description: "A program and its arguments, run with no shell: lines on stdin, lines on stdout."
                          items:
                            type: string
                          type: array
                        function:
                          description: A built-in function, or one in `executable`. Give this, `command` or `python`.
                          type: string
                        python:
                          description: >-
                            A Python function or class, as `module:name`. The module is in `files` or in a
                            package.
                          type: string
                      type: object
                      x-kubernetes-validations:
                      - message: needs exactly one of function, command and python
                        rule: "(has(self.__function__) ? 1 : 0) + (has(self.command) ? 1 : 0) + (has(self.python) ? 1 : 0) == 1"
                    repeat:
                      description: >-
                        Runs the step this many times, each on the output of the last. Tasks see
                        MAPREDUCE_ROUND.
                      format: uint32
                      minimum: 1.0
                      type: integer
                    untilZero:
                      description: >-
                        Ends the rounds early, after one that leaves this counter at 0. The job fails
                        if none does.
                      type: string
                  type: object
                  x-kubernetes-validations:
                  - message: combine needs a reduce
                    rule: has(self.reduce) || !has(self.combine)
                  - message: partition needs a reduce, a join or groups
                    rule: "!has(self.partition) || has(self.reduce) || has(self.join) || has(self.groupBy) || has(self.orderBy) || has(self.aggregate) || has(self.limit)"
                maxItems: 256
                minItems: 1
                type: array
                x-kubernetes-validations:
                - message: >-
                    only suspend, workers.replicas and ttlSecondsAfterFinished can change; delete
                    the job and apply it again
                  rule: self == oldSelf
              suspend:
                description: |-
                  Removes the pods until it is false again. Finished steps, parts and maps are kept. It may
                  change after creation.
                type: boolean
              ttlSecondsAfterFinished:
                description: |-
                  Deletes the resource this long after it finished. The output stays. It may change after
                  creation.
                format: uint32
                minimum: 0.0
                type: integer
              volumeMounts:
                description: Mounts, as in a container. Every local path in the job must lie below one.
                items:
                  description: VolumeMount describes a mounting of a Volume within a container.
                  properties:
                    mountPath:
                      description: >-
                        Path within the container at which the volume should be mounted.  Must not
                        contain ':'.
                      type: string
                    mountPropagation:
                      description: >-
                        mountPropagation determines how mounts are propagated from the host to
                        container and the other way around. When not set, MountPropagationNone is used. This
                        field is beta in 1.10. When RecursiveReadOnly is set to IfPossible or to Enabled,
                        MountPropagation must be None or unspecified (which defaults to None).
                      type: string
                    name:
                      description: This must match the Name of a Volume.
                      type: string
                    readOnly:
                      description: >-
                        Mounted read-only if true, read-write otherwise (false or unspecified).
                        Defaults to false.
                      type: boolean
                    recursiveReadOnly:
                      description: |-
                        RecursiveReadOnly specifies whether read-only mounts should be handled recursively.

                        If ReadOnly is false, this field has no meaning and must be unspecified.

                        If ReadOnly is true, and this field is set to Disabled, the mount is not made recursively read-only.  If this field is set to IfPossible, the mount is made recursively read-only, if it is supported by the container runtime.  If this field is set to Enabled, the mount is made recursively read-only if it is supported by the container runtime, otherwise the pod will not be started and an error will be generated to indicate the reason.

                        If this field is set to IfPossible or Enabled, MountPropagation must be set to None (or be unspecified, which defaults to None).

                        If this field is not specified, it is treated as an equivalent of Disabled.
                      type: string
                    subPath:
                      description: >-
                        Path within the volume from which the container's volume should be mounted.
                        Defaults to "" (volume's root).
                      type: string
                    subPathExpr:
                      description: >-
                        Expanded path within the volume from which the container's volume should be
                        mounted. Behaves similarly to SubPath but environment variable references
                        $(VAR_NAME) are expanded using the container's environment. Defaults to "" (volume's root).
                        SubPathExpr and SubPath are mutually exclusive.
                      type: string
                  required:
                  - mountPath
                  - name
                  type: object
                type: array
                x-kubernetes-validations:
                - message: >-
                    only suspend, workers.replicas and ttlSecondsAfterFinished can change; delete
                    the job and apply it again
                  rule: self == oldSelf
              volumes:
                description: Volumes, as in a pod.
                items:
                  description: >-
                    Volume represents a named volume in a pod that may be accessed by any container
                    in the pod.
                  properties:
                    awsElasticBlockStore:
                      description: "awsElasticBlockStore represents an AWS Disk resource that is attached to a kubelet's host machine and then exposed to the pod. Deprecated: AWSElasticBlockStore is deprecated. All operations for the in-tree awsElasticBlockStore type are redirected to the ebs.csi.aws.com CSI driver. More info: https://kubernetes.io/docs/concepts/storage/volumes#awselasticblockstore"
                      properties:
                        fsType:
                          description: "fsType is the filesystem type of the volume that you want to mount. Tip: Ensure that the filesystem type is supported by the host operating system. Examples: \"ext4\", \"xfs\", \"ntfs\". Implicitly inferred to be \"ext4\" if unspecified. More info: https://kubernetes.io/docs/concepts/storage/volumes#awselasticblockstore"
                          type: string
                        partition:
                          description: "partition is the partition in the volume that you want to mount. If omitted, the default is to mount by volume name. Examples: For volume /dev/sda1, you specify the partition as \"1\". Similarly, the volume partition for /dev/sda is \"0\" (or you can leave the property empty)."
                          format: int32
                          type: integer
                        readOnly:
                          description: "readOnly value true will force the readOnly setting in VolumeMounts. More info: https://kubernetes.io/docs/concepts/storage/volumes#awselasticblockstore"
                          type: boolean
                        volumeID:
                          description: "volumeID is unique ID of the persistent disk resource in AWS (Amazon EBS volume). More info: https://kubernetes.io/docs/concepts/storage/volumes#awselasticblockstore"
                          type: string
                      required:
                      - volumeID
                      type: object
                    azureDisk:
                      description: "azureDisk represents an Azure Data Disk mount on the host and bind mount to the pod. Deprecated: AzureDisk is deprecated. All operations for the in-tree azureDisk type are redirected to the disk.csi.azure.com CSI driver."
                      properties:
                        cachingMode:
                          description: "cachingMode is the Host Caching mode: None, Read Only, Read Write."
                          type: string
                        diskName:
                          description: diskName is the Name of the data disk in the blob storage
                          type: string
                        diskURI:
                          description: diskURI is the URI of data disk in the blob storage
                          type: string
                        fsType:
                          description: >-
                            fsType is Filesystem type to mount. Must be a filesystem type supported by the
                            host operating system. Ex. "ext4", "xfs", "ntfs". Implicitly inferred to be
                            "ext4" if unspecified.
                          type: string
                        kind:
                          description: "kind expected values are Shared: multiple blob disks per storage account  Dedicated: single blob disk per storage account  Managed: azure managed data disk (only in managed availability set). defaults to shared"
                          type: string
                        readOnly:
                          description: >-
                            readOnly Defaults to false (read/write). ReadOnly here will force the ReadOnly
                            setting in VolumeMounts.
                          type: boolean
                      required:
                      - diskName
                      - diskURI
                      type: object
                    azureFile:
                      description: "azureFile represents an Azure File Service mount on the host and bind mount to the pod. Deprecated: AzureFile is deprecated. All operations for the in-tree azureFile type are redirected to the file.csi.azure.com CSI driver."
                      properties:
                        readOnly:
                          description: >-
                            readOnly defaults to false (read/write). ReadOnly here will force the ReadOnly
                            setting in VolumeMounts.
                          type: boolean
                        secretName:
                          description: >-
                            secretName is the  name of secret that contains Azure Storage Account Name and
                            Key
                          type: string
                        shareName:
                          description: shareName is the azure share Name
                          type: string
                      required:
                      - secretName
                      - shareName
                      type: object
                    cephfs:
                      description: "cephFS represents a Ceph FS mount on the host that shares a pod's lifetime. Deprecated: CephFS is deprecated and the in-tree cephfs type is no longer supported."
                      properties:
                        monitors:
                          description: "monitors is Required: Monitors is a collection of Ceph monitors More info: https://examples.k8s.io/volumes/cephfs/README.md#how-to-use-it"
                          items:
                            type: string
                          type: array
                        path:
                          description: "path is Optional: Used as the mounted root, rather than the full Ceph tree, default is /"
                          type: string
                        readOnly:
                          description: "readOnly is Optional: Defaults to false (read/write). ReadOnly here will force the ReadOnly setting in VolumeMounts. More info: https://examples.k8s.io/volumes/cephfs/README.md#how-to-use-it"
                          type: boolean
                        secretFile:
                          description: "secretFile is Optional: SecretFile is the path to key ring for User, default is /etc/ceph/user.secret More info: https://examples.k8s.io/volumes/cephfs/README.md#how-to-use-it"
                          type: string
                        secretRef:
                          description: "secretRef is Optional: SecretRef is reference to the authentication secret for User, default is empty. More info: https://examples.k8s.io/volumes/cephfs/README.md#how-to-use-it"
                          properties:
                            name:
                              description: "Name of the referent. This field is effectively required, but due to backwards compatibility is allowed to be empty. Instances of this type with an empty value here are almost certainly wrong. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names"
                              type: string
                          required:
                          - name
                          type: object
                        user:
                          description: "user is optional: User is the rados user name, default is admin More info: https://examples.k8s.io/volumes/cephfs/README.md#how-to-use-it"
                          type: string
                      required:
                      - monitors
                      type: object
                    cinder:
                      description: "cinder represents a cinder volume attached and mounted on kubelets host machine. Deprecated: Cinder is deprecated. All operations for the in-tree cinder type are redirected to the cinder.csi.openstack.org CSI driver. More info: https://examples.k8s.io/mysql-cinder-pd/README.md"
                      properties:
                        fsType:
                          description: "fsType is the filesystem type to mount. Must be a filesystem type supported by the host operating system. Examples: \"ext4\", \"xfs\", \"ntfs\". Implicitly inferred to be \"ext4\" if unspecified. More info: https://examples.k8s.io/mysql-cinder-pd/README.md"
                          type: string
                        readOnly:
                          description: "readOnly defaults to false (read/write). ReadOnly here will force the ReadOnly setting in VolumeMounts. More info: https://examples.k8s.io/mysql-cinder-pd/README.md"
                          type: boolean
                        secretRef:
                          description: "secretRef is optional: points to a secret object containing parameters used to connect to OpenStack."
                          properties:
                            name:
                              description: "Name of the referent. This field is effectively required, but due to backwards compatibility is allowed to be empty. Instances of this type with an empty value here are almost certainly wrong. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names"
                              type: string
                          required:
                          - name
                          type: object
                        volumeID:
                          description: "volumeID used to identify the volume in cinder. More info: https://examples.k8s.io/mysql-cinder-pd/README.md"
                          type: string
                      required:
                      - volumeID
                      type: object
                    configMap:
                      description: configMap represents a configMap that should populate this volume
                      properties:
                        defaultMode:
                          description: "defaultMode is optional: mode bits used to set permissions on created files by default. Must be an octal value between 0000 and 0777 or a decimal value between 0 and 511. YAML accepts both octal and decimal values, JSON requires decimal values for mode bits. Defaults to 0644. Directories within the path are not affected by this setting. This might be in conflict with other options that affect the file mode, like fsGroup, and the result can be other mode bits set."
                          format: int32
                          type: integer
                        items:
                          description: >-
                            items if unspecified, each key-value pair in the Data field of the referenced
                            ConfigMap will be projected into the volume as a file whose name is the key and
                            content is the value. If specified, the listed keys will be projected into the
                            specified paths, and unlisted keys will not be present. If a key is specified which
                            is not present in the ConfigMap, the volume setup will error unless it is marked
                            optional. Paths must be relative and may not contain the '..' path or start with
                            '..'.
                          items:
                            description: Maps a string key to a path within a volume.
                            properties:
                              key:
                                description: key is the key to project.
                                type: string
                              mode:
                                description: "mode is Optional: mode bits used to set permissions on this file. Must be an octal value between 0000 and 0777 or a decimal value between 0 and 511. YAML accepts both octal and decimal values, JSON requires decimal values for mode bits. If not specified, the volume defaultMode will be used. This might be in conflict with other options that affect the file mode, like fsGroup, and the result can be other mode bits set."
                                format: int32
                                type: integer
                              path:
                                description: >-
                                  path is the relative path of the file to map the key to. May not be an absolute
                                  path. May not contain the path element '..'. May not start with the string '..'.
                                type: string
                            required:
                            - key
                            - path
                            type: object
                          type: array
                        name:
                          description: "Name of the referent. This field is effectively required, but due to backwards compatibility is allowed to be empty. Instances of this type with an empty value here are almost certainly wrong. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names"
                          type: string
                        optional:
                          description: optional specify whether the ConfigMap or its keys must be defined
                          type: boolean
                      required:
                      - name
                      type: object
                    csi:
                      description: >-
                        csi (Container Storage Interface) represents ephemeral storage that is handled
                        by certain external CSI drivers.
                      properties:
                        driver:
                          description: >-
                            driver is the name of the CSI driver that handles this volume. Consult with
                            your admin for the correct name as registered in the cluster.
                          type: string
                        fsType:
                          description: >-
                            fsType to mount. Ex. "ext4", "xfs", "ntfs". If not provided, the empty value is
                            passed to the associated CSI driver which will determine the default filesystem
                            to apply.
                          type: string
                        nodePublishSecretRef:
                          description: >-
                            nodePublishSecretRef is a reference to the secret object containing sensitive
                            information to pass to the CSI driver to complete the CSI NodePublishVolume and
                            NodeUnpublishVolume calls. This field is optional, and  may be empty if no secret
                            is required. If the secret object contains more than one secret, all secret
                            references are passed.
                          properties:
                            name:
                              description: "Name of the referent. This field is effectively required, but due to backwards compatibility is allowed to be empty. Instances of this type with an empty value here are almost certainly wrong. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names"
                              type: string
                          required:
                          - name
                          type: object
                        readOnly:
                          description: >-
                            readOnly specifies a read-only configuration for the volume. Defaults to false
                            (read/write).
                          type: boolean
                        volumeAttributes:
                          additionalProperties:
                            type: string
                          description: >-
                            volumeAttributes stores driver-specific properties that are passed to the CSI
                            driver. Consult your driver's documentation for supported values.
                          type: object
                      required:
                      - driver
                      type: object
                    downwardAPI:
                      description: >-
                        downwardAPI represents downward API about the pod that should populate this
                        volume
                      properties:
                        defaultMode:
                          description: "Optional: mode bits to use on created files by default. Must be a Optional: mode bits used to set permissions on created files by default. Must be an octal value between 0000 and 0777 or a decimal value between 0 and 511. YAML accepts both octal and decimal values, JSON requires decimal values for mode bits. Defaults to 0644. Directories within the path are not affected by this setting. This might be in conflict with other options that affect the file mode, like fsGroup, and the result can be other mode bits set."
                          format: int32
                          type: integer
                        items:
                          description: Items is a list of downward API volume file
                          items:
                            description: >-
                              DownwardAPIVolumeFile represents information to create the file containing the
                              pod field
                            properties:
                              fieldRef:
                                description: "Required: Selects a field of the pod: only annotations, labels, name, namespace and uid are supported."
                                properties:
                                  apiVersion:
                                    description: Version of the schema the FieldPath is written in terms of, defaults to "v1".
                                    type: string
                                  fieldPath:
                                    description: Path of the field to select in the specified API version.
                                    type: string
                                required:
                                - fieldPath
                                type: object
                              mode:
                                description: "Optional: mode bits used to set permissions on this file, must be an octal value between 0000 and 0777 or a decimal value between 0 and 511. YAML accepts both octal and decimal values, JSON requires decimal values for mode bits. If not specified, the volume defaultMode will be used. This might be in conflict with other options that affect the file mode, like fsGroup, and the result can be other mode bits set."
                                format: int32
                                type: integer
                              path:
                                description: "Required: Path is  the relative path name of the file to be created. Must not be absolute or contain the '..' path. Must be utf-8 encoded. The first item of the relative path must not start with '..'"
                                type: string
                              resourceFieldRef:
                                description: "Selects a resource of the container: only resources limits and requests (limits.cpu, limits.memory, requests.cpu and requests.memory) are currently supported."
                                properties:
                                  containerName:
                                    description: "Container name: required for volumes, optional for env vars"
                                    type: string
                                  divisor:
                                    description: Specifies the output format of the exposed resources, defaults to "1"
                                    x-kubernetes-int-or-string: true
                                  resource:
                                    description: "Required: resource to select"
                                    type: string
                                required:
                                - resource
                                type: object
                            required:
                            - path
                            type: object
                          type: array
                      type: object
                    emptyDir:
                      description: "emptyDir represents a temporary directory that shares a pod's lifetime. More info: https://kubernetes.io/docs/concepts/storage/volumes#emptydir"
                      properties:
                        medium:
                          description: "medium represents what type of storage medium should back this directory. The default is \"\" which means to use the node's default medium. Must be an empty string (default) or Memory. More info: https://kubernetes.io/docs/concepts/storage/volumes#emptydir"
                          type: string
                        sizeLimit:
                          description: "sizeLimit is the total amount of local storage required for this EmptyDir volume. The size limit is also applicable for memory medium. The maximum usage on memory medium EmptyDir would be the minimum value between the SizeLimit specified here and the sum of memory limits of all containers in a pod. The default is nil which means that the limit is undefined. More info: https://kubernetes.io/docs/concepts/storage/volumes#emptydir"
                          x-kubernetes-int-or-string: true
                      type: object
                    ephemeral:
                      description: |-
                        ephemeral represents a volume that is handled by a cluster storage driver. The volume's lifecycle is tied to the pod that defines it - it will be created before the pod starts, and deleted when the pod is removed.

                        Use this if: a) the volume is only needed while the pod runs, b) features of normal volumes like restoring from snapshot or capacity
                           tracking are needed,
                        c) the storage driver is specified through a storage class, and d) the storage driver supports dynamic volume provisioning through
                           a PersistentVolumeClaim (see EphemeralVolumeSource for more
                           information on the connection between this volume type
                           and PersistentVolumeClaim).

                        Use PersistentVolumeClaim or one of the vendor-specific APIs for volumes that persist for longer than the lifecycle of an individual pod.

                        Use CSI for light-weight local ephemeral volumes if the CSI driver is meant to be used that way - see the documentation of the driver for more information.

                        A pod can use both types of ephemeral volumes and persistent volumes at the same time.
                      properties:
                        volumeClaimTemplate:
                          description: |-
                            Will be used to create a stand-alone PVC to provision the volume. The pod in which this EphemeralVolumeSource is embedded will be the owner of the PVC, i.e. the PVC will be deleted together with the pod.  The name of the PVC will be `<pod name>-<volume name>` where `<volume name>` is the name from the `PodSpec.Volumes` array entry. Pod validation will reject the pod if the concatenated name is not valid for a PVC (for example, too long).

                            An existing PVC with that name that is not owned by the pod will *not* be used for the pod to avoid using an unrelated volume by mistake. Starting the pod is then blocked until the unrelated PVC is removed. If such a pre-created PVC is meant to be used by the pod, the PVC has to updated with an owner reference to the pod once the pod exists. Normally this should not be necessary, but it may be useful when manually reconstructing a broken cluster.

                            This field is read-only and no changes will be made by Kubernetes to the PVC after it has been created.

                            Required, must not be nil.
                          properties:
                            metadata:
                              description: >-
                                May contain labels and annotations that will be copied into the PVC when
                                creating it. No other fields are allowed and will be rejected during validation.
                              properties:
                                annotations:
                                  additionalProperties:
                                    type: string
                                  description: "Annotations is an unstructured key value map stored with a resource that may be set by external tools to store and retrieve arbitrary metadata. They are not queryable and should be preserved when modifying objects. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/annotations"
                                  type: object
                                creationTimestamp:
                                  description: |-
                                    CreationTimestamp is a timestamp representing the server time when this object was created. It is not guaranteed to be set in happens-before order across separate operations. Clients may not set this value. It is represented in RFC3339 form and is in UTC.

                                    Populated by the system. Read-only. Null for lists. More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#metadata
                                  format: date-time
                                  type: string
                                deletionGracePeriodSeconds:
                                  description: >-
                                    Number of seconds allowed for this object to gracefully terminate before it
                                    will be removed from the system. Only set when deletionTimestamp is also set. May
                                    only be shortened. Read-only.
                                  format: int64
                                  type: integer
                                deletionTimestamp:
                                  description: |-
                                    DeletionTimestamp is RFC 3339 date and time at which this resource will be deleted. This field is set by the server when a graceful deletion is requested by the user, and is not directly settable by a client. The resource is expected to be deleted (no longer visible from resource lists, and not reachable by name) after the time in this field, once the finalizers list is empty. As long as the finalizers list contains items, deletion is blocked. Once the deletionTimestamp is set, this value may not be unset or be set further into the future, although it may be shortened or the resource may be deleted prior to this time. For example, a user may request that a pod is deleted in 30 seconds. The Kubelet will react by sending a graceful termination signal to the containers in the pod. After that 30 seconds, the Kubelet will send a hard termination signal (SIGKILL) to the container and after cleanup, remove the pod from the API. In the presence of network partitions, this object may still exist after this timestamp, until an administrator or automated process can determine the resource is fully terminated. If not set, graceful deletion of the object has not been requested.

                                    Populated by the system when a graceful deletion is requested. Read-only. More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#metadata
                                  format: date-time
                                  type: string
                                finalizers:
                                  description: >-
                                    Must be empty before the object is deleted from the registry. Each entry is an
                                    identifier for the responsible component that will remove the entry from the
                                    list. If the deletionTimestamp of the object is non-nil, entries in this list can
                                    only be removed. Finalizers may be processed and removed in any order.  Order is NOT
                                    enforced because it introduces significant risk of stuck finalizers. finalizers
                                    is a shared field, any actor with permission can reorder it. If the finalizer
                                    list is processed in order, then this can lead to a situation in which the component
                                    responsible for the first finalizer in the list is waiting for a signal (field
                                    value, external system, or other) produced by a component responsible for a
                                    finalizer later in the list, resulting in a deadlock. Without enforced ordering
                                    finalizers are free to order amongst themselves and are not vulnerable to ordering
                                    changes in the list.
                                  items:
                                    type: string
                                  type: array
                                generateName:
                                  description: |-
                                    GenerateName is an optional prefix, used by the server, to generate a unique name ONLY IF the Name field has not been provided. If this field is used, the name returned to the client will be different than the name passed. This value will also be combined with a unique suffix. The provided value has the same validation rules as the Name field, and may be truncated by the length of the suffix required to make the value unique on the server.

                                    If this field is specified and the generated name exists, the server will return a 409.

                                    Applied only if Name is not specified. More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#idempotency
                                  type: string
                                generation:
                                  description: >-
                                    A sequence number representing a specific generation of the desired state.
                                    Populated by the system. Read-only.
                                  format: int64
                                  type: integer
                                labels:
                                  additionalProperties:
                                    type: string
                                  description: "Map of string keys and values that can be used to organize and categorize (scope and select) objects. May match selectors of replication controllers and services. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/labels"
                                  type: object
                                managedFields:
                                  description: >-
                                    ManagedFields maps workflow-id and version to the set of fields that are
                                    managed by that workflow. This is mostly for internal housekeeping, and users typically
                                    shouldn't need to set or understand this field. A workflow can be the user's
                                    name, a controller's name, or the name of a specific apply path like "ci-cd". The
                                    set of fields is always in the version that the workflow used when modifying the
                                    object.
                                  items:
                                    description: >-
                                      ManagedFieldsEntry is a workflow-id, a FieldSet and the group version of the
                                      resource that the fieldset applies to.
                                    properties:
                                      apiVersion:
                                        description: >-
                                          APIVersion defines the version of this resource that this field set applies to.
                                          The format is "group/version" just like the top-level APIVersion field. It is
                                          necessary to track the version of a field set because it cannot be automatically
                                          converted.
                                        type: string
                                      fieldsType:
                                        description: "FieldsType is the discriminator for the different fields format and version. There is currently only one possible value: \"FieldsV1\""
                                        type: string
                                      fieldsV1:
                                        description: >-
                                          FieldsV1 holds the first JSON version format as described in the "FieldsV1"
                                          type.
                                        type: object
                                      manager:
                                        description: Manager is an identifier of the workflow managing these fields.
                                        type: string
                                      operation:
                                        description: >-
                                          Operation is the type of operation which lead to this ManagedFieldsEntry being
                                          created. The only valid values for this field are 'Apply' and 'Update'.
                                        type: string
                                      subresource:
                                        description: >-
                                          Subresource is the name of the subresource used to update that object, or empty
                                          string if the object was updated through the main resource. The value of this
                                          field is used to distinguish between managers, even if they share the same name.
                                          For example, a status update will be distinct from a regular update using the same
                                          manager name. Note that the APIVersion field is not related to the Subresource
                                          field and it always corresponds to the version of the main resource.
                                        type: string
                                      time:
                                        description: >-
                                          Time is the timestamp of when the ManagedFields entry was added. The timestamp
                                          will also be updated if a field is added, the manager changes any of the owned
                                          fields value or removes a field. The timestamp does not update when a field is
                                          removed from the entry because another manager took it over.
                                        format: date-time
                                        type: string
                                    type: object
                                  type: array
                                name:
                                  description: "Name must be unique within a namespace. Is required when creating resources, although some resources may allow a client to request the generation of an appropriate name automatically. Name is primarily intended for creation idempotence and configuration definition. Cannot be updated. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names#names"
                                  type: string
                                namespace:
                                  description: |-
                                    Namespace defines the space within which each name must be unique. An empty namespace is equivalent to the "default" namespace, but "default" is the canonical representation. Not all objects are required to be scoped to a namespace - the value of this field for those objects will be empty.

                                    Must be a DNS_LABEL. Cannot be updated. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/namespaces
                                  type: string
                                ownerReferences:
                                  description: >-
                                    List of objects depended by this object. If ALL objects in the list have been
                                    deleted, this object will be garbage collected. If this object is managed by a
                                    controller, then an entry in this list will point to this controller, with the
                                    controller field set to true. There cannot be more than one managing controller.
                                  items:
                                    description: >-
                                      OwnerReference contains enough information to let you identify an owning
                                      object. An owning object must be in the same namespace as the dependent, or be
                                      cluster-scoped, so there is no namespace field.
                                    properties:
                                      apiVersion:
                                        description: API version of the referent.
                                        type: string
                                      blockOwnerDeletion:
                                        description: >-
                                          If true, AND if the owner has the "foregroundDeletion" finalizer, then the
                                          owner cannot be deleted from the key-value store until this reference is removed. See
                                          https://kubernetes.io/docs/concepts/architecture/garbage-collection/#foreground-deletion for how the garbage collector interacts with this field and enforces the foreground deletion. Defaults to false. To set this field, a user needs "delete" permission of the owner, otherwise 422 (Unprocessable Entity) will be returned.
                                        type: boolean
                                      controller:
                                        description: If true, this reference points to the managing controller.
                                        type: boolean
                                      kind:
                                        description: "Kind of the referent. More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds"
                                        type: string
                                      name:
                                        description: "Name of the referent. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names#names"
                                        type: string
                                      uid:
                                        description: "UID of the referent. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names#uids"
                                        type: string
                                    required:
                                    - apiVersion
                                    - kind
                                    - name
                                    - uid
                                    type: object
                                  type: array
                                resourceVersion:
                                  description: |-
                                    An opaque value that represents the internal version of this object that can be used by clients to determine when objects have changed. May be used for optimistic concurrency, change detection, and the watch operation on a resource or set of resources. Clients must treat these values as opaque and passed unmodified back to the server. They may only be valid for a particular resource or set of resources.

                                    Populated by the system. Read-only. Value must be treated as opaque by clients and . More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#concurrency-control-and-consistency
                                  type: string
                                selfLink:
                                  description: "Deprecated: selfLink is a legacy read-only field that is no longer populated by the system."
                                  type: string
                                uid:
                                  description: |-
                                    UID is the unique in time and space value for this object. It is typically generated by the server on successful creation of a resource and is not allowed to change on PUT operations.

                                    Populated by the system. Read-only. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names#uids
                                  type: string
                              type: object
                            spec:
                              description: >-
                                The specification for the PersistentVolumeClaim. The entire content is copied
                                unchanged into the PVC that gets created from this template. The same fields as in
                                a PersistentVolumeClaim are also valid here.
                              properties:
                                accessModes:
                                  description: "accessModes contains the desired access modes the volume should have. More info: https://kubernetes.io/docs/concepts/storage/persistent-volumes#access-modes-1"
                                  items:
                                    type: string
                                  type: array
                                dataSource:
                                  description: "dataSource field can be used to specify either: * An existing VolumeSnapshot object (snapshot.storage.k8s.io/VolumeSnapshot) * An existing PVC (PersistentVolumeClaim) If the provisioner or an external controller can support the specified data source, it will create a new volume based on the contents of the specified data source. When the AnyVolumeDataSource feature gate is enabled, dataSource contents will be copied to dataSourceRef, and dataSourceRef contents will be copied to dataSource when dataSourceRef.namespace is not specified. If the namespace is specified, then dataSourceRef will not be copied to dataSource."
                                  properties:
                                    apiGroup:
                                      description: >-
                                        APIGroup is the group for the resource being referenced. If APIGroup is not
                                        specified, the specified Kind must be in the core API group. For any other
                                        third-party types, APIGroup is required.
                                      type: string
                                    kind:
                                      description: Kind is the type of resource being referenced
                                      type: string
                                    name:
                                      description: Name is the name of resource being referenced
                                      type: string
                                  required:
                                  - kind
                                  - name
                                  type: object
                                dataSourceRef:
                                  description: |-
                                    dataSourceRef specifies the object from which to populate the volume with data, if a non-empty volume is desired. This may be any object from a non-empty API group (non core object) or a PersistentVolumeClaim object. When this field is specified, volume binding will only succeed if the type of the specified object matches some installed volume populator or dynamic provisioner. This field will replace the functionality of the dataSource field and as such if both fields are non-empty, they must have the same value. For backwards compatibility, when namespace isn't specified in dataSourceRef, both fields (dataSource and dataSourceRef) will be set to the same value automatically if one of them is empty and the other is non-empty. When namespace is specified in dataSourceRef, dataSource isn't set to the same value and must be empty. There are three important differences between dataSource and dataSourceRef: * While dataSource only allows two specific types of objects, dataSourceRef
                                      allows any non-core object, as well as PersistentVolumeClaim objects.
                                    * While dataSource ignores disallowed values (dropping them), dataSourceRef
                                      preserves all values, and generates an error if a disallowed value is
                                      specified.
                                    * While dataSource only allows local objects, dataSourceRef allows objects
                                      in any namespaces.
                                    (Beta) Using this field requires the AnyVolumeDataSource feature gate to be enabled. (Alpha) Using the namespace field of dataSourceRef requires the CrossNamespaceVolumeDataSource feature gate to be enabled.
                                  properties:
                                    apiGroup:
                                      description: >-
                                        APIGroup is the group for the resource being referenced. If APIGroup is not
                                        specified, the specified Kind must be in the core API group. For any other
                                        third-party types, APIGroup is required.
                                      type: string
                                    kind:
                                      description: Kind is the type of resource being referenced
                                      type: string
                                    name:
                                      description: Name is the name of resource being referenced
                                      type: string
                                    namespace:
                                      description: >-
                                        Namespace is the namespace of resource being referenced Note that when a
                                        namespace is specified, a gateway.networking.k8s.io/ReferenceGrant object is required
                                        in the referent namespace to allow that namespace's owner to accept the reference.
                                        See the ReferenceGrant documentation for details. (Alpha) This field requires
                                        the CrossNamespaceVolumeDataSource feature gate to be enabled.
                                      type: string
                                  required:
                                  - kind
                                  - name
                                  type: object
                                resources:
                                  description: "resources represents the minimum resources the volume should have. If RecoverVolumeExpansionFailure feature is enabled users are allowed to specify resource requirements that are lower than previous value but must still be higher than capacity recorded in the status field of the claim. More info: https://kubernetes.io/docs/concepts/storage/persistent-volumes#resources"
                                  properties:
                                    limits:
                                      additionalProperties:
                                        description: |-
                                          Quantity is a fixed-point representation of a number. It provides convenient marshaling/unmarshaling in JSON and YAML, in addition to String() and AsInt64() accessors.

                                          The serialization format is:

                                          ``` <quantity>        ::= <signedNumber><suffix>

                                          	(Note that <suffix> may be empty, from the "" case in <decimalSI>.)

                                          <digit>           ::= 0 | 1 | ... | 9 <digits>          ::= <digit> | <digit><digits> <number>          ::= <digits> | <digits>.<digits> | <digits>. | .<digits> <sign>            ::= "+" | "-" <signedNumber>    ::= <number> | <sign><number> <suffix>          ::= <binarySI> | <decimalExponent> | <decimalSI> <binarySI>        ::= Ki | Mi | Gi | Ti | Pi | Ei

                                          	(International System of units; See: http://physics.nist.gov/cuu/Units/binary.html)

                                          <decimalSI>       ::= m | "" | k | M | G | T | P | E

                                          	(Note that 1024 = 1Ki but 1000 = 1k; I didn't choose the capitalization.)

                                          <decimalExponent> ::= "e" <signedNumber> | "E" <signedNumber> ```

                                          No matter which of the three exponent forms is used, no quantity may represent a number greater than 2^63-1 in magnitude, nor may it have more than 3 decimal places. Numbers larger or more precise will be capped or rounded up. (E.g.: 0.1m will rounded up to 1m.) This may be extended in the future if we require larger or smaller quantities.

                                          When a Quantity is parsed from a string, it will remember the type of suffix it had, and will use the same type again when it is serialized.

                                          Before serializing, Quantity will be put in "canonical form". This means that Exponent/suffix will be adjusted up or down (with a corresponding increase or decrease in Mantissa) such that:

                                          - No precision is lost - No fractional digits will be emitted - The exponent (or suffix) is as large as possible.

                                          The sign will be omitted unless the number is negative.

                                          Examples:

                                          - 1.5 will be serialized as "1500m" - 1.5Gi will be serialized as "1536Mi"

                                          Note that the quantity will NEVER be internally represented by a floating point number. That is the whole point of this exercise.

                                          Non-canonical values will still parse as long as they are well formed, but will be re-emitted in their canonical form. (So always use canonical form, or don't diff.)

                                          This format is intended to make it difficult to use these numbers without writing some sort of special handling code in the hopes that that will cause implementors to also use a fixed point implementation.
                                        x-kubernetes-int-or-string: true
                                      description: "Limits describes the maximum amount of compute resources allowed. More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/"
                                      type: object
                                    requests:
                                      additionalProperties:
                                        description: |-
                                          Quantity is a fixed-point representation of a number. It provides convenient marshaling/unmarshaling in JSON and YAML, in addition to String() and AsInt64() accessors.

                                          The serialization format is:

                                          ``` <quantity>        ::= <signedNumber><suffix>

                                          	(Note that <suffix> may be empty, from the "" case in <decimalSI>.)

                                          <digit>           ::= 0 | 1 | ... | 9 <digits>          ::= <digit> | <digit><digits> <number>          ::= <digits> | <digits>.<digits> | <digits>. | .<digits> <sign>            ::= "+" | "-" <signedNumber>    ::= <number> | <sign><number> <suffix>          ::= <binarySI> | <decimalExponent> | <decimalSI> <binarySI>        ::= Ki | Mi | Gi | Ti | Pi | Ei

                                          	(International System of units; See: http://physics.nist.gov/cuu/Units/binary.html)

                                          <decimalSI>       ::= m | "" | k | M | G | T | P | E

                                          	(Note that 1024 = 1Ki but 1000 = 1k; I didn't choose the capitalization.)

                                          <decimalExponent> ::= "e" <signedNumber> | "E" <signedNumber> ```

                                          No matter which of the three exponent forms is used, no quantity may represent a number greater than 2^63-1 in magnitude, nor may it have more than 3 decimal places. Numbers larger or more precise will be capped or rounded up. (E.g.: 0.1m will rounded up to 1m.) This may be extended in the future if we require larger or smaller quantities.

                                          When a Quantity is parsed from a string, it will remember the type of suffix it had, and will use the same type again when it is serialized.

                                          Before serializing, Quantity will be put in "canonical form". This means that Exponent/suffix will be adjusted up or down (with a corresponding increase or decrease in Mantissa) such that:

                                          - No precision is lost - No fractional digits will be emitted - The exponent (or suffix) is as large as possible.

                                          The sign will be omitted unless the number is negative.

                                          Examples:

                                          - 1.5 will be serialized as "1500m" - 1.5Gi will be serialized as "1536Mi"

                                          Note that the quantity will NEVER be internally represented by a floating point number. That is the whole point of this exercise.

                                          Non-canonical values will still parse as long as they are well formed, but will be re-emitted in their canonical form. (So always use canonical form, or don't diff.)

                                          This format is intended to make it difficult to use these numbers without writing some sort of special handling code in the hopes that that will cause implementors to also use a fixed point implementation.
                                        x-kubernetes-int-or-string: true
                                      description: "Requests describes the minimum amount of compute resources required. If Requests is omitted for a container, it defaults to Limits if that is explicitly specified, otherwise to an implementation-defined value. Requests cannot exceed Limits. More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/"
                                      type: object
                                  type: object
                                selector:
                                  description: selector is a label query over volumes to consider for binding.
                                  properties:
                                    matchExpressions:
                                      description: >-
                                        matchExpressions is a list of label selector requirements. The requirements are
                                        ANDed.
                                      items:
                                        description: >-
                                          A label selector requirement is a selector that contains values, a key, and an
                                          operator that relates the key and values.
                                        properties:
                                          key:
                                            description: key is the label key that the selector applies to.
                                            type: string
                                          operator:
                                            description: >-
                                              operator represents a key's relationship to a set of values. Valid operators
                                              are In, NotIn, Exists and DoesNotExist.
                                            type: string
                                          values:
                                            description: >-
                                              values is an array of string values. If the operator is In or NotIn, the values
                                              array must be non-empty. If the operator is Exists or DoesNotExist, the values
                                              array must be empty. This array is replaced during a strategic merge patch.
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      description: >-
                                        matchLabels is a map of {key,value} pairs. A single {key,value} in the
                                        matchLabels map is equivalent to an element of matchExpressions, whose key field is
                                        "key", the operator is "In", and the values array contains only "value". The
                                        requirements are ANDed.
                                      type: object
                                  type: object
                                storageClassName:
                                  description: "storageClassName is the name of the StorageClass required by the claim. More info: https://kubernetes.io/docs/concepts/storage/persistent-volumes#class-1"
                                  type: string
                                volumeAttributesClassName:
                                  description: "volumeAttributesClassName may be used to set the VolumeAttributesClass used by this claim. If specified, the CSI driver will create or update the volume with the attributes defined in the corresponding VolumeAttributesClass. This has a different purpose than storageClassName, it can be changed after the claim is created. An empty string value means that no VolumeAttributesClass will be applied to the claim but it's not allowed to reset this field to empty string once it is set. If unspecified and the PersistentVolumeClaim is unbound, the default VolumeAttributesClass will be set by the persistentvolume controller if it exists. If the resource referred to by volumeAttributesClass does not exist, this PersistentVolumeClaim will be set to a Pending state, as reflected by the modifyVolumeStatus field, until such as a resource exists. More info: https://kubernetes.io/docs/concepts/storage/volume-attributes-classes/ (Beta) Using this field requires the VolumeAttributesClass feature gate to be enabled (off by default)."
                                  type: string
                                volumeMode:
                                  description: >-
                                    volumeMode defines what type of volume is required by the claim. Value of
                                    Filesystem is implied when not included in claim spec.
                                  type: string
                                volumeName:
                                  description: volumeName is the binding reference to the PersistentVolume backing this claim.
                                  type: string
                              type: object
                          required:
                          - spec
                          type: object
                      type: object
                    fc:
                      description: >-
                        fc represents a Fibre Channel resource that is attached to a kubelet's host
                        machine and then exposed to the pod.
                      properties:
                        fsType:
                          description: >-
                            fsType is the filesystem type to mount. Must be a filesystem type supported by
                            the host operating system. Ex. "ext4", "xfs", "ntfs". Implicitly inferred to be
                            "ext4" if unspecified.
                          type: string
                        lun:
                          description: "lun is Optional: FC target lun number"
                          format: int32
                          type: integer
                        readOnly:
                          description: "readOnly is Optional: Defaults to false (read/write). ReadOnly here will force the ReadOnly setting in VolumeMounts."
                          type: boolean
                        targetWWNs:
                          description: "targetWWNs is Optional: FC target worldwide names (WWNs)"
                          items:
                            type: string
                          type: array
                        wwids:
                          description: "wwids Optional: FC volume world wide identifiers (wwids) Either wwids or combination of targetWWNs and lun must be set, but not both simultaneously."
                          items:
                            type: string
                          type: array
                      type: object
                    flexVolume:
                      description: "flexVolume represents a generic volume resource that is provisioned/attached using an exec based plugin. Deprecated: FlexVolume is deprecated. Consider using a CSIDriver instead."
                      properties:
                        driver:
                          description: driver is the name of the driver to use for this volume.
                          type: string
                        fsType:
                          description: >-
                            fsType is the filesystem type to mount. Must be a filesystem type supported by
                            the host operating system. Ex. "ext4", "xfs", "ntfs". The default filesystem
                            depends on FlexVolume script.
                          type: string
                        options:
                          additionalProperties:
                            type: string
                          description: "options is Optional: this field holds extra command options if any."
                          type: object
                        readOnly:
                          description: "readOnly is Optional: defaults to false (read/write). ReadOnly here will force the ReadOnly setting in VolumeMounts."
                          type: boolean
                        secretRef:
                          description: "secretRef is Optional: secretRef is reference to the secret object containing sensitive information to pass to the plugin scripts. This may be empty if no secret object is specified. If the secret object contains more than one secret, all secrets are passed to the plugin scripts."
                          properties:
                            name:
                              description: "Name of the referent. This field is effectively required, but due to backwards compatibility is allowed to be empty. Instances of this type with an empty value here are almost certainly wrong. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names"
                              type: string
                          required:
                          - name
                          type: object
                      required:
                      - driver
                      type: object
                    flocker:
                      description: "flocker represents a Flocker volume attached to a kubelet's host machine. This depends on the Flocker control service being running. Deprecated: Flocker is deprecated and the in-tree flocker type is no longer supported."
                      properties:
                        datasetName:
                          description: >-
                            datasetName is Name of the dataset stored as metadata -> name on the dataset
                            for Flocker should be considered as deprecated
                          type: string
                        datasetUUID:
                          description: >-
                            datasetUUID is the UUID of the dataset. This is unique identifier of a Flocker
                            dataset
                          type: string
                      type: object
                    gcePersistentDisk:
                      description: "gcePersistentDisk represents a GCE Disk resource that is attached to a kubelet's host machine and then exposed to the pod. Deprecated: GCEPersistentDisk is deprecated. All operations for the in-tree gcePersistentDisk type are redirected to the pd.csi.storage.gke.io CSI driver. More info: https://kubernetes.io/docs/concepts/storage/volumes#gcepersistentdisk"
                      properties:
                        fsType:
                          description: "fsType is filesystem type of the volume that you want to mount. Tip: Ensure that the filesystem type is supported by the host operating system. Examples: \"ext4\", \"xfs\", \"ntfs\". Implicitly inferred to be \"ext4\" if unspecified. More info: https://kubernetes.io/docs/concepts/storage/volumes#gcepersistentdisk"
                          type: string
                        partition:
                          description: "partition is the partition in the volume that you want to mount. If omitted, the default is to mount by volume name. Examples: For volume /dev/sda1, you specify the partition as \"1\". Similarly, the volume partition for /dev/sda is \"0\" (or you can leave the property empty). More info: https://kubernetes.io/docs/concepts/storage/volumes#gcepersistentdisk"
                          format: int32
                          type: integer
                        pdName:
                          description: "pdName is unique name of the PD resource in GCE. Used to identify the disk in GCE. More info: https://kubernetes.io/docs/concepts/storage/volumes#gcepersistentdisk"
                          type: string
                        readOnly:
                          description: "readOnly here will force the ReadOnly setting in VolumeMounts. Defaults to false. More info: https://kubernetes.io/docs/concepts/storage/volumes#gcepersistentdisk"
                          type: boolean
                      required:
                      - pdName
                      type: object
                    gitRepo:
                      description: "gitRepo represents a git repository at a particular revision. Deprecated: GitRepo is deprecated. To provision a container with a git repo, mount an EmptyDir into an InitContainer that clones the repo using git, then mount the EmptyDir into the Pod's container."
                      properties:
                        directory:
                          description: >-
                            directory is the target directory name. Must not contain or start with '..'. 
                            If '.' is supplied, the volume directory will be the git repository.  Otherwise,
                            if specified, the volume will contain the git repository in the subdirectory with
                            the given name.
                          type: string
                        repository:
                          description: repository is the URL
                          type: string
                        revision:
                          description: revision is the commit hash for the specified revision.
                          type: string
                      required:
                      - repository
                      type: object
                    glusterfs:
                      description: "glusterfs represents a Glusterfs mount on the host that shares a pod's lifetime. Deprecated: Glusterfs is deprecated and the in-tree glusterfs type is no longer supported. More info: https://examples.k8s.io/volumes/glusterfs/README.md"
                      properties:
                        endpoints:
                          description: "endpoints is the endpoint name that details Glusterfs topology. More info: https://examples.k8s.io/volumes/glusterfs/README.md#create-a-pod"
                          type: string
                        path:
                          description: "path is the Glusterfs volume path. More info: https://examples.k8s.io/volumes/glusterfs/README.md#create-a-pod"
                          type: string
                        readOnly:
                          description: "readOnly here will force the Glusterfs volume to be mounted with read-only permissions. Defaults to false. More info: https://examples.k8s.io/volumes/glusterfs/README.md#create-a-pod"
                          type: boolean
                      required:
                      - endpoints
                      - path
                      type: object
                    hostPath:
                      description: "hostPath represents a pre-existing file or directory on the host machine that is directly exposed to the container. This is generally used for system agents or other privileged things that are allowed to see the host machine. Most containers will NOT need this. More info: https://kubernetes.io/docs/concepts/storage/volumes#hostpath"
                      properties:
                        path:
                          description: "path of the directory on the host. If the path is a symlink, it will follow the link to the real path. More info: https://kubernetes.io/docs/concepts/storage/volumes#hostpath"
                          type: string
                        type:
                          description: "type for HostPath Volume Defaults to \"\" More info: https://kubernetes.io/docs/concepts/storage/volumes#hostpath"
                          type: string
                      required:
                      - path
                      type: object
                    image:
                      description: |-
                        image represents an OCI object (a container image or artifact) pulled and mounted on the kubelet's host machine. The volume is resolved at pod startup depending on which PullPolicy value is provided:

                        - Always: the kubelet always attempts to pull the reference. Container creation will fail If the pull fails. - Never: the kubelet never pulls the reference and only uses a local image or artifact. Container creation will fail if the reference isn't present. - IfNotPresent: the kubelet pulls if the reference isn't already present on disk. Container creation will fail if the reference isn't present and the pull fails.

                        The volume gets re-resolved if the pod gets deleted and recreated, which means that new remote content will become available on pod recreation. A failure to resolve or pull the image during pod startup will block containers from starting and may add significant latency. Failures will be retried using normal volume backoff and will be reported on the pod reason and message. The types of objects that may be mounted by this volume are defined by the container runtime implementation on a host machine and at minimum must include all valid types supported by the container image field. The OCI object gets mounted in a single directory (spec.containers[*].volumeMounts.mountPath) by merging the manifest layers in the same way as for container images. The volume will be mounted read-only (ro) and non-executable files (noexec). Sub path mounts for containers are not supported (spec.containers[*].volumeMounts.subpath) before 1.33. The field spec.securityContext.fsGroupChangePolicy has no effect on this volume type.
                      properties:
                        pullPolicy:
                          description: "Policy for pulling OCI objects. Possible values are: Always: the kubelet always attempts to pull the reference. Container creation will fail If the pull fails. Never: the kubelet never pulls the reference and only uses a local image or artifact. Container creation will fail if the reference isn't present. IfNotPresent: the kubelet pulls if the reference isn't already present on disk. Container creation will fail if the reference isn't present and the pull fails. Defaults to Always if :latest tag is specified, or IfNotPresent otherwise."
                          type: string
                        reference:
                          description: "Required: Image or artifact reference to be used. Behaves in the same way as pod.spec.containers[*].image. Pull secrets will be assembled in the same way as for the container image by looking up node credentials, SA image pull secrets, and pod spec image pull secrets. More info: https://kubernetes.io/docs/concepts/containers/images This field is optional to allow higher level config management to default or override container images in workload controllers like Deployments and StatefulSets."
                          type: string
                      type: object
                    iscsi:
                      description: "iscsi represents an ISCSI Disk resource that is attached to a kubelet's host machine and then exposed to the pod. More info: https://examples.k8s.io/volumes/iscsi/README.md"
                      properties:
                        chapAuthDiscovery:
                          description: chapAuthDiscovery defines whether support iSCSI Discovery CHAP authentication
                          type: boolean
                        chapAuthSession:
                          description: chapAuthSession defines whether support iSCSI Session CHAP authentication
                          type: boolean
                        fsType:
                          description: "fsType is the filesystem type of the volume that you want to mount. Tip: Ensure that the filesystem type is supported by the host operating system. Examples: \"ext4\", \"xfs\", \"ntfs\". Implicitly inferred to be \"ext4\" if unspecified. More info: https://kubernetes.io/docs/concepts/storage/volumes#iscsi"
                          type: string
                        initiatorName:
                          description: >-
                            initiatorName is the custom iSCSI Initiator Name. If initiatorName is specified
                            with iscsiInterface simultaneously, new iSCSI interface <target portal>:<volume
                            name> will be created for the connection.
                          type: string
                        iqn:
                          description: iqn is the target iSCSI Qualified Name.
                          type: string
                        iscsiInterface:
                          description: >-
                            iscsiInterface is the interface Name that uses an iSCSI transport. Defaults to
                            'default' (tcp).
                          type: string
                        lun:
                          description: lun represents iSCSI Target Lun number.
                          format: int32
                          type: integer
                        portals:
                          description: >-
                            portals is the iSCSI Target Portal List. The portal is either an IP or
                            ip_addr:port if the port is other than default (typically TCP ports 860 and 3260).
                          items:
                            type: string
                          type: array
                        readOnly:
                          description: >-
                            readOnly here will force the ReadOnly setting in VolumeMounts. Defaults to
                            false.
                          type: boolean
                        secretRef:
                          description: secretRef is the CHAP Secret for iSCSI target and initiator authentication
                          properties:
                            name:
                              description: "Name of the referent. This field is effectively required, but due to backwards compatibility is allowed to be empty. Instances of this type with an empty value here are almost certainly wrong. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names"
                              type: string
                          required:
                          - name
                          type: object
                        targetPortal:
                          description: >-
                            targetPortal is iSCSI Target Portal. The Portal is either an IP or ip_addr:port
                            if the port is other than default (typically TCP ports 860 and 3260).
                          type: string
                      required:
                      - iqn
                      - lun
                      - targetPortal
                      type: object
                    name:
                      description: "name of the volume. Must be a DNS_LABEL and unique within the pod. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names"
                      type: string
                    nfs:
                      description: "nfs represents an NFS mount on the host that shares a pod's lifetime More info: https://kubernetes.io/docs/concepts/storage/volumes#nfs"
                      properties:
                        path:
                          description: "path that is exported by the NFS server. More info: https://kubernetes.io/docs/concepts/storage/volumes#nfs"
                          type: string
                        readOnly:
                          description: "readOnly here will force the NFS export to be mounted with read-only permissions. Defaults to false. More info: https://kubernetes.io/docs/concepts/storage/volumes#nfs"
                          type: boolean
                        server:
                          description: "server is the hostname or IP address of the NFS server. More info: https://kubernetes.io/docs/concepts/storage/volumes#nfs"
                          type: string
                      required:
                      - path
                      - server
                      type: object
                    persistentVolumeClaim:
                      description: "persistentVolumeClaimVolumeSource represents a reference to a PersistentVolumeClaim in the same namespace. More info: https://kubernetes.io/docs/concepts/storage/persistent-volumes#persistentvolumeclaims"
                      properties:
                        claimName:
                          description: "claimName is the name of a PersistentVolumeClaim in the same namespace as the pod using this volume. More info: https://kubernetes.io/docs/concepts/storage/persistent-volumes#persistentvolumeclaims"
                          type: string
                        readOnly:
                          description: readOnly Will force the ReadOnly setting in VolumeMounts. Default false.
                          type: boolean
                      required:
                      - claimName
                      type: object
                    photonPersistentDisk:
                      description: "photonPersistentDisk represents a PhotonController persistent disk attached and mounted on kubelets host machine. Deprecated: PhotonPersistentDisk is deprecated and the in-tree photonPersistentDisk type is no longer supported."
                      properties:
                        fsType:
                          description: >-
                            fsType is the filesystem type to mount. Must be a filesystem type supported by
                            the host operating system. Ex. "ext4", "xfs", "ntfs". Implicitly inferred to be
                            "ext4" if unspecified.
                          type: string
                        pdID:
                          description: pdID is the ID that identifies Photon Controller persistent disk
                          type: string
                      required:
                      - pdID
                      type: object
                    portworxVolume:
                      description: "portworxVolume represents a portworx volume attached and mounted on kubelets host machine. Deprecated: PortworxVolume is deprecated. All operations for the in-tree portworxVolume type are redirected to the pxd.portworx.com CSI driver when the CSIMigrationPortworx feature-gate is on."
                      properties:
                        fsType:
                          description: >-
                            fSType represents the filesystem type to mount Must be a filesystem type
                            supported by the host operating system. Ex. "ext4", "xfs". Implicitly inferred to be
                            "ext4" if unspecified.
                          type: string
                        readOnly:
                          description: >-
                            readOnly defaults to false (read/write). ReadOnly here will force the ReadOnly
                            setting in VolumeMounts.
                          type: boolean
                        volumeID:
                          description: volumeID uniquely identifies a Portworx volume
                          type: string
                      required:
                      - volumeID
                      type: object
                    projected:
                      description: projected items for all in one resources secrets, configmaps, and downward API
                      properties:
                        defaultMode:
                          description: >-
                            defaultMode are the mode bits used to set permissions on created files by
                            default. Must be an octal value between 0000 and 0777 or a decimal value between 0 and
                            511. YAML accepts both octal and decimal values, JSON requires decimal values
                            for mode bits. Directories within the path are not affected by this setting. This
                            might be in conflict with other options that affect the file mode, like fsGroup,
                            and the result can be other mode bits set.
                          format: int32
                          type: integer
                        sources:
                          description: >-
                            sources is the list of volume projections. Each entry in this list handles one
                            source.
                          items:
                            description: >-
                              Projection that may be projected along with other supported volume types.
                              Exactly one of these fields must be set.
                            properties:
                              clusterTrustBundle:
                                description: |-
                                  ClusterTrustBundle allows a pod to access the `.spec.trustBundle` field of ClusterTrustBundle objects in an auto-updating file.

                                  Alpha, gated by the ClusterTrustBundleProjection feature gate.

                                  ClusterTrustBundle objects can either be selected by name, or by the combination of signer name and a label selector.

                                  Kubelet performs aggressive normalization of the PEM contents written into the pod filesystem.  Esoteric PEM features such as inter-block comments and block headers are stripped.  Certificates are deduplicated. The ordering of certificates within the file is arbitrary, and Kubelet may change the order over time.
                                properties:
                                  labelSelector:
                                    description: >-
                                      Select all ClusterTrustBundles that match this label selector.  Only has effect
                                      if signerName is set.  Mutually-exclusive with name.  If unset, interpreted as
                                      "match nothing".  If set but empty, interpreted as "match everything".
                                    properties:
                                      matchExpressions:
                                        description: >-
                                          matchExpressions is a list of label selector requirements. The requirements are
                                          ANDed.
                                        items:
                                          description: >-
                                            A label selector requirement is a selector that contains values, a key, and an
                                            operator that relates the key and values.
                                          properties:
                                            key:
                                              description: key is the label key that the selector applies to.
                                              type: string
                                            operator:
                                              description: >-
                                                operator represents a key's relationship to a set of values. Valid operators
                                                are In, NotIn, Exists and DoesNotExist.
                                              type: string
                                            values:
                                              description: >-
                                                values is an array of string values. If the operator is In or NotIn, the values
                                                array must be non-empty. If the operator is Exists or DoesNotExist, the values
                                                array must be empty. This array is replaced during a strategic merge patch.
                                              items:
                                                type: string
                                              type: array
                                          required:
                                          - key
                                          - operator
                                          type: object
                                        type: array
                                      matchLabels:
                                        additionalProperties:
                                          type: string
                                        description: >-
                                          matchLabels is a map of {key,value} pairs. A single {key,value} in the
                                          matchLabels map is equivalent to an element of matchExpressions, whose key field is
                                          "key", the operator is "In", and the values array contains only "value". The
                                          requirements are ANDed.
                                        type: object
                                    type: object
                                  name:
                                    description: >-
                                      Select a single ClusterTrustBundle by object name.  Mutually-exclusive with
                                      signerName and labelSelector.
                                    type: string
                                  optional:
                                    description: >-
                                      If true, don't block pod startup if the referenced ClusterTrustBundle(s) aren't
                                      available.  If using name, then the named ClusterTrustBundle is allowed not to
                                      exist.  If using signerName, then the combination of signerName and labelSelector
                                      is allowed to match zero ClusterTrustBundles.
                                    type: boolean
                                  path:
                                    description: Relative path from the volume root to write the bundle.
                                    type: string
                                  signerName:
                                    description: >-
                                      Select all ClusterTrustBundles that match this signer name. Mutually-exclusive
                                      with name.  The contents of all selected ClusterTrustBundles will be unified and
                                      deduplicated.
                                    type: string
                                required:
                                - path
                                type: object
                              configMap:
                                description: configMap information about the configMap data to project
                                properties:
                                  items:
                                    description: >-
                                      items if unspecified, each key-value pair in the Data field of the referenced
                                      ConfigMap will be projected into the volume as a file whose name is the key and
                                      content is the value. If specified, the listed keys will be projected into the
                                      specified paths, and unlisted keys will not be present. If a key is specified which
                                      is not present in the ConfigMap, the volume setup will error unless it is marked
                                      optional. Paths must be relative and may not contain the '..' path or start with
                                      '..'.
                                    items:
                                      description: Maps a string key to a path within a volume.
                                      properties:
                                        key:
                                          description: key is the key to project.
                                          type: string
                                        mode:
                                          description: "mode is Optional: mode bits used to set permissions on this file. Must be an octal value between 0000 and 0777 or a decimal value between 0 and 511. YAML accepts both octal and decimal values, JSON requires decimal values for mode bits. If not specified, the volume defaultMode will be used. This might be in conflict with other options that affect the file mode, like fsGroup, and the result can be other mode bits set."
                                          format: int32
                                          type: integer
                                        path:
                                          description: >-
                                            path is the relative path of the file to map the key to. May not be an absolute
                                            path. May not contain the path element '..'. May not start with the string '..'.
                                          type: string
                                      required:
                                      - key
                                      - path
                                      type: object
                                    type: array
                                  name:
                                    description: "Name of the referent. This field is effectively required, but due to backwards compatibility is allowed to be empty. Instances of this type with an empty value here are almost certainly wrong. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names"
                                    type: string
                                  optional:
                                    description: optional specify whether the ConfigMap or its keys must be defined
                                    type: boolean
                                required:
                                - name
                                type: object
                              downwardAPI:
                                description: downwardAPI information about the downwardAPI data to project
                                properties:
                                  items:
                                    description: Items is a list of DownwardAPIVolume file
                                    items:
                                      description: >-
                                        DownwardAPIVolumeFile represents information to create the file containing the
                                        pod field
                                      properties:
                                        fieldRef:
                                          description: "Required: Selects a field of the pod: only annotations, labels, name, namespace and uid are supported."
                                          properties:
                                            apiVersion:
                                              description: Version of the schema the FieldPath is written in terms of, defaults to "v1".
                                              type: string
                                            fieldPath:
                                              description: Path of the field to select in the specified API version.
                                              type: string
                                          required:
                                          - fieldPath
                                          type: object
                                        mode:
                                          description: "Optional: mode bits used to set permissions on this file, must be an octal value between 0000 and 0777 or a decimal value between 0 and 511. YAML accepts both octal and decimal values, JSON requires decimal values for mode bits. If not specified, the volume defaultMode will be used. This might be in conflict with other options that affect the file mode, like fsGroup, and the result can be other mode bits set."
                                          format: int32
                                          type: integer
                                        path:
                                          description: "Required: Path is  the relative path name of the file to be created. Must not be absolute or contain the '..' path. Must be utf-8 encoded. The first item of the relative path must not start with '..'"
                                          type: string
                                        resourceFieldRef:
                                          description: "Selects a resource of the container: only resources limits and requests (limits.cpu, limits.memory, requests.cpu and requests.memory) are currently supported."
                                          properties:
                                            containerName:
                                              description: "Container name: required for volumes, optional for env vars"
                                              type: string
                                            divisor:
                                              description: Specifies the output format of the exposed resources, defaults to "1"
                                              x-kubernetes-int-or-string: true
                                            resource:
                                              description: "Required: resource to select"
                                              type: string
                                          required:
                                          - resource
                                          type: object
                                      required:
                                      - path
                                      type: object
                                    type: array
                                type: object
                              secret:
                                description: secret information about the secret data to project
                                properties:
                                  items:
                                    description: >-
                                      items if unspecified, each key-value pair in the Data field of the referenced
                                      Secret will be projected into the volume as a file whose name is the key and
                                      content is the value. If specified, the listed keys will be projected into the
                                      specified paths, and unlisted keys will not be present. If a key is specified which is
                                      not present in the Secret, the volume setup will error unless it is marked
                                      optional. Paths must be relative and may not contain the '..' path or start with '..'.
                                    items:
                                      description: Maps a string key to a path within a volume.
                                      properties:
                                        key:
                                          description: key is the key to project.
                                          type: string
                                        mode:
                                          description: "mode is Optional: mode bits used to set permissions on this file. Must be an octal value between 0000 and 0777 or a decimal value between 0 and 511. YAML accepts both octal and decimal values, JSON requires decimal values for mode bits. If not specified, the volume defaultMode will be used. This might be in conflict with other options that affect the file mode, like fsGroup, and the result can be other mode bits set."
                                          format: int32
                                          type: integer
                                        path:
                                          description: >-
                                            path is the relative path of the file to map the key to. May not be an absolute
                                            path. May not contain the path element '..'. May not start with the string '..'.
                                          type: string
                                      required:
                                      - key
                                      - path
                                      type: object
                                    type: array
                                  name:
                                    description: "Name of the referent. This field is effectively required, but due to backwards compatibility is allowed to be empty. Instances of this type with an empty value here are almost certainly wrong. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names"
                                    type: string
                                  optional:
                                    description: optional field specify whether the Secret or its key must be defined
                                    type: boolean
                                required:
                                - name
                                type: object
                              serviceAccountToken:
                                description: serviceAccountToken is information about the serviceAccountToken data to project
                                properties:
                                  audience:
                                    description: >-
                                      audience is the intended audience of the token. A recipient of a token must
                                      identify itself with an identifier specified in the audience of the token, and
                                      otherwise should reject the token. The audience defaults to the identifier of the
                                      apiserver.
                                    type: string
                                  expirationSeconds:
                                    description: >-
                                      expirationSeconds is the requested duration of validity of the service account
                                      token. As the token approaches expiration, the kubelet volume plugin will
                                      proactively rotate the service account token. The kubelet will start trying to rotate
                                      the token if the token is older than 80 percent of its time to live or if the token
                                      is older than 24 hours.Defaults to 1 hour and must be at least 10 minutes.
                                    format: int64
                                    type: integer
                                  path:
                                    description: >-
                                      path is the path relative to the mount point of the file to project the token
                                      into.
                                    type: string
                                required:
                                - path
                                type: object
                            type: object
                          type: array
                      type: object
                    quobyte:
                      description: "quobyte represents a Quobyte mount on the host that shares a pod's lifetime. Deprecated: Quobyte is deprecated and the in-tree quobyte type is no longer supported."
                      properties:
                        group:
                          description: group to map volume access to Default is no group
                          type: string
                        readOnly:
                          description: >-
                            readOnly here will force the Quobyte volume to be mounted with read-only
                            permissions. Defaults to false.
                          type: boolean
                        registry:
                          description: >-
                            registry represents a single or multiple Quobyte Registry services specified as
                            a string as host:port pair (multiple entries are separated with commas) which
                            acts as the central registry for volumes
                          type: string
                        tenant:
                          description: >-
                            tenant owning the given Quobyte volume in the Backend Used with dynamically
                            provisioned Quobyte volumes, value is set by the plugin
                          type: string
                        user:
                          description: user to map volume access to Defaults to serivceaccount user
                          type: string
                        volume:
                          description: volume is a string that references an already created Quobyte volume by name.
                          type: string
                      required:
                      - registry
                      - volume
                      type: object
                    rbd:
                      description: "rbd represents a Rados Block Device mount on the host that shares a pod's lifetime. Deprecated: RBD is deprecated and the in-tree rbd type is no longer supported. More info: https://examples.k8s.io/volumes/rbd/README.md"
                      properties:
                        fsType:
                          description: "fsType is the filesystem type of the volume that you want to mount. Tip: Ensure that the filesystem type is supported by the host operating system. Examples: \"ext4\", \"xfs\", \"ntfs\". Implicitly inferred to be \"ext4\" if unspecified. More info: https://kubernetes.io/docs/concepts/storage/volumes#rbd"
                          type: string
                        image:
                          description: "image is the rados image name. More info: https://examples.k8s.io/volumes/rbd/README.md#how-to-use-it"
                          type: string
                        keyring:
                          description: "keyring is the path to key ring for RBDUser. Default is /etc/ceph/keyring. More info: https://examples.k8s.io/volumes/rbd/README.md#how-to-use-it"
                          type: string
                        monitors:
                          description: "monitors is a collection of Ceph monitors. More info: https://examples.k8s.io/volumes/rbd/README.md#how-to-use-it"
                          items:
                            type: string
                          type: array
                        pool:
                          description: "pool is the rados pool name. Default is rbd. More info: https://examples.k8s.io/volumes/rbd/README.md#how-to-use-it"
                          type: string
                        readOnly:
                          description: "readOnly here will force the ReadOnly setting in VolumeMounts. Defaults to false. More info: https://examples.k8s.io/volumes/rbd/README.md#how-to-use-it"
                          type: boolean
                        secretRef:
                          description: "secretRef is name of the authentication secret for RBDUser. If provided overrides keyring. Default is nil. More info: https://examples.k8s.io/volumes/rbd/README.md#how-to-use-it"
                          properties:
                            name:
                              description: "Name of the referent. This field is effectively required, but due to backwards compatibility is allowed to be empty. Instances of this type with an empty value here are almost certainly wrong. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names"
                              type: string
                          required:
                          - name
                          type: object
                        user:
                          description: "user is the rados user name. Default is admin. More info: https://examples.k8s.io/volumes/rbd/README.md#how-to-use-it"
                          type: string
                      required:
                      - image
                      - monitors
                      type: object
                    scaleIO:
                      description: "scaleIO represents a ScaleIO persistent volume attached and mounted on Kubernetes nodes. Deprecated: ScaleIO is deprecated and the in-tree scaleIO type is no longer supported."
                      properties:
                        fsType:
                          description: >-
                            fsType is the filesystem type to mount. Must be a filesystem type supported by
                            the host operating system. Ex. "ext4", "xfs", "ntfs". Default is "xfs".
                          type: string
                        gateway:
                          description: gateway is the host address of the ScaleIO API Gateway.
                          type: string
                        protectionDomain:
                          description: >-
                            protectionDomain is the name of the ScaleIO Protection Domain for the
                            configured storage.
                          type: string
                        readOnly:
                          description: >-
                            readOnly Defaults to false (read/write). ReadOnly here will force the ReadOnly
                            setting in VolumeMounts.
                          type: boolean
                        secretRef:
                          description: >-
                            secretRef references to the secret for ScaleIO user and other sensitive
                            information. If this is not provided, Login operation will fail.
                          properties:
                            name:
                              description: "Name of the referent. This field is effectively required, but due to backwards compatibility is allowed to be empty. Instances of this type with an empty value here are almost certainly wrong. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names"
                              type: string
                          required:
                          - name
                          type: object
                        sslEnabled:
                          description: sslEnabled Flag enable/disable SSL communication with Gateway, default false
                          type: boolean
                        storageMode:
                          description: >-
                            storageMode indicates whether the storage for a volume should be
                            ThickProvisioned or ThinProvisioned. Default is ThinProvisioned.
                          type: string
                        storagePool:
                          description: storagePool is the ScaleIO Storage Pool associated with the protection domain.
                          type: string
                        system:
                          description: system is the name of the storage system as configured in ScaleIO.
                          type: string
                        volumeName:
                          description: >-
                            volumeName is the name of a volume already created in the ScaleIO system that
                            is associated with this volume source.
                          type: string
                      required:
                      - gateway
                      - secretRef
                      - system
                      type: object
                    secret:
                      description: "secret represents a secret that should populate this volume. More info: https://kubernetes.io/docs/concepts/storage/volumes#secret"
                      properties:
                        defaultMode:
                          description: "defaultMode is Optional: mode bits used to set permissions on created files by default. Must be an octal value between 0000 and 0777 or a decimal value between 0 and 511. YAML accepts both octal and decimal values, JSON requires decimal values for mode bits. Defaults to 0644. Directories within the path are not affected by this setting. This might be in conflict with other options that affect the file mode, like fsGroup, and the result can be other mode bits set."
                          format: int32
                          type: integer
                        items:
                          description: >-
                            items If unspecified, each key-value pair in the Data field of the referenced
                            Secret will be projected into the volume as a file whose name is the key and
                            content is the value. If specified, the listed keys will be projected into the
                            specified paths, and unlisted keys will not be present. If a key is specified which is
                            not present in the Secret, the volume setup will error unless it is marked
                            optional. Paths must be relative and may not contain the '..' path or start with '..'.
                          items:
                            description: Maps a string key to a path within a volume.
                            properties:
                              key:
                                description: key is the key to project.
                                type: string
                              mode:
                                description: "mode is Optional: mode bits used to set permissions on this file. Must be an octal value between 0000 and 0777 or a decimal value between 0 and 511. YAML accepts both octal and decimal values, JSON requires decimal values for mode bits. If not specified, the volume defaultMode will be used. This might be in conflict with other options that affect the file mode, like fsGroup, and the result can be other mode bits set."
                                format: int32
                                type: integer
                              path:
                                description: >-
                                  path is the relative path of the file to map the key to. May not be an absolute
                                  path. May not contain the path element '..'. May not start with the string '..'.
                                type: string
                            required:
                            - key
                            - path
                            type: object
                          type: array
                        optional:
                          description: optional field specify whether the Secret or its keys must be defined
                          type: boolean
                        secretName:
                          description: "secretName is the name of the secret in the pod's namespace to use. More info: https://kubernetes.io/docs/concepts/storage/volumes#secret"
                          type: string
                      type: object
                    storageos:
                      description: "storageOS represents a StorageOS volume attached and mounted on Kubernetes nodes. Deprecated: StorageOS is deprecated and the in-tree storageos type is no longer supported."
                      properties:
                        fsType:
                          description: >-
                            fsType is the filesystem type to mount. Must be a filesystem type supported by
                            the host operating system. Ex. "ext4", "xfs", "ntfs". Implicitly inferred to be
                            "ext4" if unspecified.
                          type: string
                        readOnly:
                          description: >-
                            readOnly defaults to false (read/write). ReadOnly here will force the ReadOnly
                            setting in VolumeMounts.
                          type: boolean
                        secretRef:
                          description: >-
                            secretRef specifies the secret to use for obtaining the StorageOS API
                            credentials.  If not specified, default values will be attempted.
                          properties:
                            name:
                              description: "Name of the referent. This field is effectively required, but due to backwards compatibility is allowed to be empty. Instances of this type with an empty value here are almost certainly wrong. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names"
                              type: string
                          required:
                          - name
                          type: object
                        volumeName:
                          description: >-
                            volumeName is the human-readable name of the StorageOS volume.  Volume names
                            are only unique within a namespace.
                          type: string
                        volumeNamespace:
                          description: >-
                            volumeNamespace specifies the scope of the volume within StorageOS.  If no
                            namespace is specified then the Pod's namespace will be used.  This allows the
                            Kubernetes name scoping to be mirrored within StorageOS for tighter integration. Set
                            VolumeName to any name to override the default behaviour. Set to "default" if you
                            are not using namespaces within StorageOS. Namespaces that do not pre-exist within
                            StorageOS will be created.
                          type: string
                      type: object
                    vsphereVolume:
                      description: "vsphereVolume represents a vSphere volume attached and mounted on kubelets host machine. Deprecated: VsphereVolume is deprecated. All operations for the in-tree vsphereVolume type are redirected to the csi.vsphere.vmware.com CSI driver."
                      properties:
                        fsType:
                          description: >-
                            fsType is filesystem type to mount. Must be a filesystem type supported by the
                            host operating system. Ex. "ext4", "xfs", "ntfs". Implicitly inferred to be
                            "ext4" if unspecified.
                          type: string
                        storagePolicyID:
                          description: >-
                            storagePolicyID is the storage Policy Based Management (SPBM) profile ID
                            associated with the StoragePolicyName.
                          type: string
                        storagePolicyName:
                          description: storagePolicyName is the storage Policy Based Management (SPBM) profile name.
                          type: string
                        volumePath:
                          description: volumePath is the path that identifies vSphere volume vmdk
                          type: string
                      required:
                      - volumePath
                      type: object
                  required:
                  - name
                  type: object
                type: array
                x-kubernetes-validations:
                - message: >-
                    only suspend, workers.replicas and ttlSecondsAfterFinished can change; delete
                    the job and apply it again
                  rule: self == oldSelf
              workers:
                default: {}
                description: The worker pods.
                properties:
                  maxReplicas:
                    description: |-
                      The job grows from `replicas` up to this many while tasks wait, and shrinks again. A job
                      that Kueue admits stays at `replicas`.
                    format: uint32
                    maximum: 10000.0
                    minimum: 1.0
                    type: integer
                    x-kubernetes-validations:
                    - message: >-
                        only suspend, workers.replicas and ttlSecondsAfterFinished can change; delete
                        the job and apply it again
                      rule: self == oldSelf
                  podTemplate:
                    description: Merged over the pod that the operator makes. Its container is called `worker`.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    x-kubernetes-validations:
                    - message: >-
                        only suspend, workers.replicas and ttlSecondsAfterFinished can change; delete
                        the job and apply it again
                      rule: self == oldSelf
                  replicas:
                    default: 3
                    description: How many. Default 3. It may change while the job runs, also by `kubectl scale`.
                    format: uint32
                    maximum: 10000.0
                    minimum: 1.0
                    type: integer
                  resources:
                    description: |-
                      As in a container. The default requests 500m of CPU and 512Mi of memory. Tasks plan for the
                      memory limit, or else for the request.
                    properties:
                      claims:
                        description: |-
                          Claims lists the names of resources, defined in spec.resourceClaims, that are used by this container.

                          This is an alpha field and requires enabling the DynamicResourceAllocation feature gate.

                          This field is immutable. It can only be set for containers.
                        items:
                          description: ResourceClaim references one entry in PodSpec.ResourceClaims.
                          properties:
                            name:
                              description: >-
                                Name must match the name of one entry in pod.spec.resourceClaims of the Pod
                                where this field is used. It makes that resource available inside a container.
                              type: string
                            request:
                              description: >-
                                Request is the name chosen for a request in the referenced claim. If empty,
                                everything from the claim is made available, otherwise only the result of this
                                request.
                              type: string
                          required:
                          - name
                          type: object
                        type: array
                      limits:
                        additionalProperties:
                          description: |-
                            Quantity is a fixed-point representation of a number. It provides convenient marshaling/unmarshaling in JSON and YAML, in addition to String() and AsInt64() accessors.

                            The serialization format is:

                            ``` <quantity>        ::= <signedNumber><suffix>

                            	(Note that <suffix> may be empty, from the "" case in <decimalSI>.)

                            <digit>           ::= 0 | 1 | ... | 9 <digits>          ::= <digit> | <digit><digits> <number>          ::= <digits> | <digits>.<digits> | <digits>. | .<digits> <sign>            ::= "+" | "-" <signedNumber>    ::= <number> | <sign><number> <suffix>          ::= <binarySI> | <decimalExponent> | <decimalSI> <binarySI>        ::= Ki | Mi | Gi | Ti | Pi | Ei

                            	(International System of units; See: http://physics.nist.gov/cuu/Units/binary.html)

                            <decimalSI>       ::= m | "" | k | M | G | T | P | E

                            	(Note that 1024 = 1Ki but 1000 = 1k; I didn't choose the capitalization.)

                            <decimalExponent> ::= "e" <signedNumber> | "E" <signedNumber> ```

                            No matter which of the three exponent forms is used, no quantity may represent a number greater than 2^63-1 in magnitude, nor may it have more than 3 decimal places. Numbers larger or more precise will be capped or rounded up. (E.g.: 0.1m will rounded up to 1m.) This may be extended in the future if we require larger or smaller quantities.

                            When a Quantity is parsed from a string, it will remember the type of suffix it had, and will use the same type again when it is serialized.

                            Before serializing, Quantity will be put in "canonical form". This means that Exponent/suffix will be adjusted up or down (with a corresponding increase or decrease in Mantissa) such that:

                            - No precision is lost - No fractional digits will be emitted - The exponent (or suffix) is as large as possible.

                            The sign will be omitted unless the number is negative.

                            Examples:

                            - 1.5 will be serialized as "1500m" - 1.5Gi will be serialized as "1536Mi"

                            Note that the quantity will NEVER be internally represented by a floating point number. That is the whole point of this exercise.

                            Non-canonical values will still parse as long as they are well formed, but will be re-emitted in their canonical form. (So always use canonical form, or don't diff.)

                            This format is intended to make it difficult to use these numbers without writing some sort of special handling code in the hopes that that will cause implementors to also use a fixed point implementation.
                          x-kubernetes-int-or-string: true
                        description: "Limits describes the maximum amount of compute resources allowed. More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/"
                        type: object
                      requests:
                        additionalProperties:
                          description: |-
                            Quantity is a fixed-point representation of a number. It provides convenient marshaling/unmarshaling in JSON and YAML, in addition to String() and AsInt64() accessors.

                            The serialization format is:

                            ``` <quantity>        ::= <signedNumber><suffix>

                            	(Note that <suffix> may be empty, from the "" case in <decimalSI>.)

                            <digit>           ::= 0 | 1 | ... | 9 <digits>          ::= <digit> | <digit><digits> <number>          ::= <digits> | <digits>.<digits> | <digits>. | .<digits> <sign>            ::= "+" | "-" <signedNumber>    ::= <number> | <sign><number> <suffix>          ::= <binarySI> | <decimalExponent> | <decimalSI> <binarySI>        ::= Ki | Mi | Gi | Ti | Pi | Ei

                            	(International System of units; See: http://physics.nist.gov/cuu/Units/binary.html)

                            <decimalSI>       ::= m | "" | k | M | G | T | P | E

                            	(Note that 1024 = 1Ki but 1000 = 1k; I didn't choose the capitalization.)

                            <decimalExponent> ::= "e" <signedNumber> | "E" <signedNumber> ```

                            No matter which of the three exponent forms is used, no quantity may represent a number greater than 2^63-1 in magnitude, nor may it have more than 3 decimal places. Numbers larger or more precise will be capped or rounded up. (E.g.: 0.1m will rounded up to 1m.) This may be extended in the future if we require larger or smaller quantities.

                            When a Quantity is parsed from a string, it will remember the type of suffix it had, and will use the same type again when it is serialized.

                            Before serializing, Quantity will be put in "canonical form". This means that Exponent/suffix will be adjusted up or down (with a corresponding increase or decrease in Mantissa) such that:

                            - No precision is lost - No fractional digits will be emitted - The exponent (or suffix) is as large as possible.

                            The sign will be omitted unless the number is negative.

                            Examples:

                            - 1.5 will be serialized as "1500m" - 1.5Gi will be serialized as "1536Mi"

                            Note that the quantity will NEVER be internally represented by a floating point number. That is the whole point of this exercise.

                            Non-canonical values will still parse as long as they are well formed, but will be re-emitted in their canonical form. (So always use canonical form, or don't diff.)

                            This format is intended to make it difficult to use these numbers without writing some sort of special handling code in the hopes that that will cause implementors to also use a fixed point implementation.
                          x-kubernetes-int-or-string: true
                        description: "Requests describes the minimum amount of compute resources required. If Requests is omitted for a container, it defaults to Limits if that is explicitly specified, otherwise to an implementation-defined value. Requests cannot exceed Limits. More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/"
                        type: object
                    type: object
                    x-kubernetes-validations:
                    - message: >-
                        only suspend, workers.replicas and ttlSecondsAfterFinished can change; delete
                        the job and apply it again
                      rule: self == oldSelf
                  scratchSize:
                    description: |-
                      The size of the emptyDir for map output, such as 50Gi. It is also requested as ephemeral
                      storage.
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: >-
                        only suspend, workers.replicas and ttlSecondsAfterFinished can change; delete
                        the job and apply it again
                      rule: self == oldSelf
                  slots:
                    description: Tasks that each runs at a time. The default is its CPU request, rounded up.
                    format: uint32
                    maximum: 1024.0
                    minimum: 1.0
                    type: integer
                    x-kubernetes-validations:
                    - message: >-
                        only suspend, workers.replicas and ttlSecondsAfterFinished can change; delete
                        the job and apply it again
                      rule: self == oldSelf
                type: object
                x-kubernetes-validations:
                - message: maxReplicas must be at least replicas
                  rule: "!has(self.maxReplicas) || self.maxReplicas >= self.replicas"
                - message: >-
                    only suspend, workers.replicas and ttlSecondsAfterFinished can change; delete
                    the job and apply it again
                  rule: >-
                    has(self.maxReplicas) == has(oldSelf.maxReplicas) && has(self.podTemplate) ==
                    has(oldSelf.podTemplate) && has(self.resources) == has(oldSelf.resources) &&
                    has(self.scratchSize) == has(oldSelf.scratchSize) && has(self.slots) ==
                    has(oldSelf.slots)
            required:
            - inputs
            - output
            type: object
            x-kubernetes-validations:
            - message: >-
                only suspend, workers.replicas and ttlSecondsAfterFinished can change; delete
                the job and apply it again
              rule: >-
                has(self.activeDeadlineSeconds) == has(oldSelf.activeDeadlineSeconds) &&
                has(self.env) == has(oldSelf.env) && has(self.envFrom) == has(oldSelf.envFrom) &&
                has(self.executable) == has(oldSelf.executable) && has(self.faults) ==
                has(oldSelf.faults) && has(self.files) == has(oldSelf.files) && has(self.image) ==
                has(oldSelf.image) && has(self.inputs) == has(oldSelf.inputs) && has(self.master) ==
                has(oldSelf.master) && has(self.output) == has(oldSelf.output) && has(self.params) ==
                has(oldSelf.params) && has(self.python) == has(oldSelf.python) && has(self.reuse) ==
                has(oldSelf.reuse) && has(self.serviceAccountName) ==
                has(oldSelf.serviceAccountName) && has(self.startDeadlineSeconds) == has(oldSelf.startDeadlineSeconds) &&
                has(self.steps) == has(oldSelf.steps) && has(self.volumeMounts) ==
                has(oldSelf.volumeMounts) && has(self.volumes) == has(oldSelf.volumes)
          status:
            default:
              observedGeneration: -1
            description: Where a job stands.
            properties:
              attempts:
                description: Task attempts started, retries and backups included.
                format: uint64
                minimum: 0.0
                type: integer
              completionTime:
                description: When it finished, either way.
                format: date-time
                type: string
              conditions:
                description: |-
                  Complete, Failed, Suspended, Finished (true for either end), and kstatus's Reconciling and
                  Stalled.
                items:
                  description: >-
                    Condition contains details for one aspect of the current state of this API
                    Resource.
                  properties:
                    lastTransitionTime:
                      description: >-
                        lastTransitionTime is the last time the condition transitioned from one status
                        to another. This should be when the underlying condition changed.  If that is not
                        known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: >-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      type: string
                    observedGeneration:
                      description: >-
                        observedGeneration represents the .metadata.generation that the condition was
                        set based upon. For instance, if .metadata.generation is currently 12, but the
                        .status.conditions[x].observedGeneration is 9, the condition is out of date with
                        respect to the current state of the instance.
                      format: int64
                      type: integer
                    reason:
                      description: >-
                        reason contains a programmatic identifier indicating the reason for the
                        condition's last transition. Producers of specific condition types may define expected
                        values and meanings for this field, and whether the values are considered a
                        guaranteed API. The value should be a CamelCase string. This field may not be empty.
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              counters:
                additionalProperties:
                  format: int64
                  type: integer
                description: The engine's and the programs' counters, from each task's winning attempt.
                type: object
              failure:
                description: Why the job failed.
                properties:
                  exitCode:
                    description: The program's exit status, or 128 plus the signal that ended it.
                    format: int32
                    type: integer
                  input:
                    description: The file that the task was reading.
                    type: string
                  message:
                    description: The cause.
                    type: string
                  offset:
                    description: The record's byte offset in that file; for a command, where its input began.
                    format: uint64
                    minimum: 0.0
                    type: integer
                  stderrTail:
                    description: The program's stderr. Of a long one it has the start and the end.
                    type: string
                  step:
                    description: The step that failed.
                    type: string
                  task:
                    description: The task that failed, as `mapreduce run --task` takes it.
                    type: string
                type: object
              hints:
                description: What would make the job faster, such as splitting one huge gzip file.
                items:
                  type: string
                type: array
              inputBytes:
                description: Input read by finished maps.
                properties:
                  local:
                    description: From the reader's own node.
                    format: uint64
                    minimum: 0.0
                    type: integer
                  remote:
                    description: From S3 or from another worker.
                    format: uint64
                    minimum: 0.0
                    type: integer
                required:
                - local
                - remote
                type: object
              maps:
                description: Map tasks of the steps planned so far.
                properties:
                  completed:
                    description: Tasks that have finished.
                    format: uint64
                    minimum: 0.0
                    type: integer
                  total:
                    description: All tasks.
                    format: uint64
                    minimum: 0.0
                    type: integer
                required:
                - completed
                - total
                type: object
              notices:
                description: What the job did about an earlier run, such as resuming from its work.
                items:
                  type: string
                type: array
              observedGeneration:
                description: The generation of the spec that this status is about.
                format: int64
                type: integer
              omittedSteps:
                description: >-
                  How many steps are missing from the end of `steps` for lack of room. `_SUCCESS`
                  has them.
                format: uint32
                minimum: 0.0
                type: integer
              phase:
                description: Pending, Queued, Running, Suspended, Stopping, Complete or Failed.
                enum:
                - Pending
                - Queued
                - Running
                - Suspended
                - Stopping
                - Complete
                - Failed
                type: string
              pods:
                description: What the operator remembers about the job's pods.
                properties:
                  backlogSince:
                    description: Since when tasks have waited for a slot, in a job that can grow.
                    format: date-time
                    type: string
                  engineImage:
                    description: The image that holds the release that the job started with.
                    type: string
                  failures:
                    description: Pods that have failed since a task last finished.
                    format: uint32
                    minimum: 0.0
                    type: integer
                  lastFailure:
                    description: What last went wrong with a pod, such as an eviction or an OOM kill.
                    type: string
                  masterHasRun:
                    description: Whether a master is known to have run.
                    type: boolean
                  masterWasScheduled:
                    description: Whether a master has had a node, so that the output may need clearing up.
                    type: boolean
                  masters:
                    description: How many master pods there have been.
                    format: uint32
                    minimum: 0.0
                    type: integer
                  retryTime:
                    description: No pod is made before this time.
                    format: date-time
                    type: string
                  stopTime:
                    description: When the job began to stop.
                    format: date-time
                    type: string
                  waitingSince:
                    description: Since when the job has lacked a running master or any running worker.
                    format: date-time
                    type: string
                  workerGeneration:
                    description: The number that ends the next workers' names, so that no name is used twice.
                    format: uint32
                    minimum: 0.0
                    type: integer
                type: object
              reduces:
                description: Reduce tasks of the steps planned so far.
                properties:
                  completed:
                    description: Tasks that have finished.
                    format: uint64
                    minimum: 0.0
                    type: integer
                  total:
                    description: All tasks.
                    format: uint64
                    minimum: 0.0
                    type: integer
                required:
                - completed
                - total
                type: object
              shuffleBytes:
                description: Map output read by finished reduces.
                properties:
                  local:
                    description: From the reader's own node.
                    format: uint64
                    minimum: 0.0
                    type: integer
                  remote:
                    description: From S3 or from another worker.
                    format: uint64
                    minimum: 0.0
                    type: integer
                required:
                - local
                - remote
                type: object
              startTime:
                description: When the job left its queue or was resumed.
                format: date-time
                type: string
              step:
                description: The step that runs now, or ran last.
                type: string
              steps:
                description: The figures of each step, in the job's order.
                items:
                  description: How far a step is. The figures are sums over all of its stages and rounds.
                  properties:
                    counters:
                      additionalProperties:
                        format: int64
                        type: integer
                      description: The counters of its tasks.
                      type: object
                    maps:
                      description: Its map tasks, as far as they are planned.
                      properties:
                        completed:
                          description: Tasks that have a result, the reused ones included.
                          format: uint64
                          minimum: 0.0
                          type: integer
                        reused:
                          description: Tasks that did not run, since an earlier run had stored their result.
                          format: uint64
                          minimum: 0.0
                          type: integer
                        total:
                          description: All tasks.
                          format: uint64
                          minimum: 0.0
                          type: integer
                      type: object
                    name:
                      description: The step's `name`, or else `step-N`, counted from 1.
                      type: string
                    reduces:
                      description: Its reduce tasks, as far as they are planned.
                      properties:
                        completed:
                          description: Tasks that have a result, the reused ones included.
                          format: uint64
                          minimum: 0.0
                          type: integer
                        reused:
                          description: Tasks that did not run, since an earlier run had stored their result.
                          format: uint64
                          minimum: 0.0
                          type: integer
                        total:
                          description: All tasks.
                          format: uint64
                          minimum: 0.0
                          type: integer
                      type: object
                    rounds:
                      description: "The rounds that have begun: 0 before the step starts, and 1 if it does not repeat."
                      format: uint32
                      minimum: 0.0
                      type: integer
                    seconds:
                      description: >-
                        How long it took. While it runs, this is the time until its latest task
                        finished.
                      format: double
                      type: number
                  type: object
                type: array
              summary:
                description: The figures as `kubectl get` shows them.
                properties:
                  duration:
                    description: The time from the start to the end. It is empty until the job has finished.
                    type: string
                  maps:
                    description: Finished maps, of how many.
                    type: string
                  message:
                    description: What the job does or waits for, or why it failed.
                    type: string
                  reduces:
                    description: Finished reduces, of how many.
                    type: string
                  replay:
                    description: The command that replays a failed task on a laptop.
                    type: string
                type: object
              waiting:
                description: What the job waits for, if it cannot go on.
                type: string
              workers:
                description: Workers in contact with the master.
                format: uint32
                minimum: 0.0
                type: integer
            type: object
        required:
        - spec
        title: MapReduceJob
        type: object
        x-kubernetes-validations:
        - message: the name may have at most 63 characters
          rule: size(self.metadata.name) <= 63
    served: true
    storage: true
    subresources:
      scale:
        specReplicasPath: .spec.workers.replicas
        statusReplicasPath: .status.workers
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    helm.sh/resource-policy: keep
  name: cronmapreducejobs.mapreduce.dev
spec:
  group: mapreduce.dev
  names:
    kind: CronMapReduceJob
    plural: cronmapreducejobs
    shortNames:
    - cmrj
    singular: cronmapreducejob
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.schedule
      name: Schedule
      type: string
    - jsonPath: .spec.timeZone
      name: Timezone
      type: string
    - jsonPath: .spec.suspend
      name: Suspend
      type: boolean
    - jsonPath: .status.lastScheduleTime
      name: Last schedule
      type: date
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Makes a MapReduceJob on a schedule.
        properties:
          spec:
            description: When to make jobs, and from what. The fields mean what they do in a CronJob.
            properties:
              concurrencyPolicy:
                description: What to do when the run before has not finished.
                enum:
                - Allow
                - Forbid
                - Replace
                type: string
              failedJobsHistoryLimit:
                description: How many failed jobs to keep. Default 1.
                format: uint32
                minimum: 0.0
                type: integer
              jobTemplate:
                description: |-
                  The job. In its URLs and parameters, `${scheduledTime:%Y/%m/%d}` is the run's time, and
                  `${scheduledTime-1d:%Y/%m/%d}` a day before.
                properties:
                  metadata:
                    description: Labels and annotations for the job.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: The job's annotations.
                        type: object
                      labels:
                        additionalProperties:
                          type: string
                        description: The job's labels.
                        type: object
                    type: object
                  spec:
                    description: The job's spec.
                    properties:
                      activeDeadlineSeconds:
                        description: Fails the job this long after it started or was resumed.
                        format: uint32
                        minimum: 1.0
                        type: integer
                      env:
                        description: Environment variables, as in a pod. A local run uses the literal values.
                        items:
                          description: EnvVar represents an environment variable present in a Container.
                          properties:
                            name:
                              description: Name of the environment variable. Must be a C_IDENTIFIER.
                              type: string
                            value:
                              description: "Variable references $(VAR_NAME) are expanded using the previously defined environment variables in the container and any service environment variables. If a variable cannot be resolved, the reference in the input string will be unchanged. Double $$ are reduced to a single $, which allows for escaping the $(VAR_NAME) syntax: i.e. \"$$(VAR_NAME)\" will produce the string literal \"$(VAR_NAME)\". Escaped references will never be expanded, regardless of whether the variable exists or not. Defaults to \"\"."
                              type: string
                            valueFrom:
                              description: >-
                                Source for the environment variable's value. Cannot be used if value is not
                                empty.
                              properties:
                                configMapKeyRef:
                                  description: Selects a key of a ConfigMap.
                                  properties:
                                    key:
                                      description: The key to select.
                                      type: string
                                    name:
                                      description: "Name of the referent. This field is effectively required, but due to backwards compatibility is allowed to be empty. Instances of this type with an empty value here are almost certainly wrong. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names"
                                      type: string
                                    optional:
                                      description: Specify whether the ConfigMap or its key must be defined
                                      type: boolean
                                  required:
                                  - key
                                  - name
                                  type: object
                                fieldRef:
                                  description: "Selects a field of the pod: supports metadata.name, metadata.namespace, `metadata.labels['<KEY>']`, `metadata.annotations['<KEY>']`, spec.nodeName, spec.serviceAccountName, status.hostIP, status.podIP, status.podIPs."
                                  properties:
                                    apiVersion:
                                      description: Version of the schema the FieldPath is written in terms of, defaults to "v1".
                                      type: string
                                    fieldPath:
                                      description: Path of the field to select in the specified API version.
                                      type: string
                                  required:
                                  - fieldPath
                                  type: object
                                resourceFieldRef:
                                  description: "Selects a resource of the container: only resources limits and requests (limits.cpu, limits.memory, limits.ephemeral-storage, requests.cpu, requests.memory and requests.ephemeral-storage) are currently supported."
                                  properties:
                                    containerName:
                                      description: "Container name: required for volumes, optional for env vars"
                                      type: string
                                    divisor:
                                      description: Specifies the output format of the exposed resources, defaults to "1"
                                      x-kubernetes-int-or-string: true
                                    resource:
                                      description: "Required: resource to select"
                                      type: string
                                  required:
                                  - resource
                                  type: object
                                secretKeyRef:
                                  description: Selects a key of a secret in the pod's namespace
                                  properties:
                                    key:
                                      description: The key of the secret to select from.  Must be a valid secret key.
                                      type: string
                                    name:
                                      description: "Name of the referent. This field is effectively required, but due to backwards compatibility is allowed to be empty. Instances of this type with an empty value here are almost certainly wrong. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names"
                                      type: string
                                    optional:
                                      description: Specify whether the Secret or its key must be defined
                                      type: boolean
                                  required:
                                  - key
                                  - name
                                  type: object
                              type: object
                          required:
                          - name
                          type: object
                        type: array
                      envFrom:
                        description: |-
                          Secrets and ConfigMaps to take the environment from, as in a pod. S3 credentials come this
                          way.
                        items:
                          description: EnvFromSource represents the source of a set of ConfigMaps or Secrets
                          properties:
                            configMapRef:
                              description: The ConfigMap to select from
                              properties:
                                name:
                                  description: "Name of the referent. This field is effectively required, but due to backwards compatibility is allowed to be empty. Instances of this type with an empty value here are almost certainly wrong. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names"
                                  type: string
                                optional:
                                  description: Specify whether the ConfigMap must be defined
                                  type: boolean
                              required:
                              - name
                              type: object
                            prefix:
                              description: >-
                                Optional text to prepend to the name of each environment variable. Must be a
                                C_IDENTIFIER.
                              type: string
                            secretRef:
                              description: The Secret to select from
                              properties:
                                name:
                                  description: "Name of the referent. This field is effectively required, but due to backwards compatibility is allowed to be empty. Instances of this type with an empty value here are almost certainly wrong. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names"
                                  type: string
                                optional:
                                  description: Specify whether the Secret must be defined
                                  type: boolean
                              required:
                              - name
                              type: object
                          type: object
                        type: array
                      executable:
                        description: |-
                          A Rust program built on the mapreduce library: a `files` name or a path in the image.
                          Its functions join the built-in ones.
                        type: string
                      faults:
                        description: How failures are handled.
                        properties:
                          backupTasks:
                            description: Whether a straggler gets a second attempt on another node. Default Enabled.
                            enum:
                            - Enabled
                            - Disabled
                            - null
                            type: string
                          maxAttempts:
                            description: >-
                              How often a task's program may fail before the job does. Lost pods do not
                              count. Default 4.
                            format: uint32
                            minimum: 1.0
                            type: integer
                          skipBadFiles:
                            description: How many unreadable files, such as a truncated .gz, may be left out. Default 0.
                            format: uint32
                            minimum: 0.0
                            type: integer
                          skipBadRecords:
                            description: How many records that keep failing a program may be left out. Default 0.
                            format: uint32
                            minimum: 0.0
                            type: integer
                          taskTimeoutSeconds:
                            description: |-
                              Fails an attempt that neither reads, writes nor reports for this long. 0 is never. Default
                              600.
                            format: uint32
                            minimum: 0.0
                            type: integer
                        type: object
                      files:
                        description: Files put in each task's working folder, executable.
                        items:
                          description: A file that tasks find in their working folder.
                          properties:
                            content:
                              description: The file's text. Give this or `url`.
                              type: string
                            name:
                              description: The name in the working folder, or a path below it such as `helpers/text.py`.
                              type: string
                            unpack:
                              description: Unpacks a .zip, .jar, .tar, .tar.gz or .tgz `url` into a folder called `name`.
                              type: boolean
                            url:
                              description: |-
                                Where to get the file, or a whole folder: `s3://`, `file://` or a path relative to the job
                                file. It is read with `output.s3`.
                              type: string
                          required:
                          - name
                          type: object
                          x-kubernetes-validations:
                          - message: needs exactly one of content and url
                            rule: has(self.content) != has(self.url)
                        maxItems: 256
                        type: array
                      image:
                        description: |-
                          The workers' image: any Linux image, with nothing of ours. The default has sh and the usual
                          text tools, or Python if the job needs that.
                        type: string
                      inputs:
                        description: >-
                          What the first step reads. One key's values reach a reducer in this order,
                          files by name.
                        items:
                          description: One source of records.
                          properties:
                            columns:
                              description: "Rows: the columns to keep, in this order. `user.id` reaches into an object."
                              items:
                                type: string
                              type: array
                            comment:
                              description: "Csv and Lines: lines that start with this are dropped."
                              type: string
                            count:
                              description: "Range: how many numbers, from 0."
                              format: uint64
                              minimum: 0.0
                              type: integer
                            delimiter:
                              description: "Csv: the character between columns. Default a comma, or the only one that the header has."
                              type: string
                            encoding:
                              description: "Csv and Lines: the text's encoding, such as windows-1252. Default UTF-8."
                              type: string
                            escape:
                              description: "Csv: the character before a quote inside a quoted value. By default the quote is doubled."
                              type: string
                            format:
                              description: How bytes become records.
                              enum:
                              - Lines
                              - Csv
                              - Json
                              - Parquet
                              - WholeFile
                              - Fixed
                              - Records
                              - Range
                              - Custom
                              type: string
                            header:
                              description: "Csv: whether the first row names the columns. Without one they are numbered from 1."
                              type: boolean
                            keyBytes:
                              description: "Fixed: how many leading bytes are the key. Default all."
                              format: uint32
                              minimum: 0.0
                              type: integer
                            locality:
                              description: Which nodes hold the data, so that maps run next to it.
                              properties:
                                cache:
                                  description: "Cached: where, and how much."
                                  properties:
                                    size:
                                      description: The most that this namespace keeps on one node, such as 50Gi.
                                      x-kubernetes-int-or-string: true
                                    volume:
                                      description: The name of an entry in `volumes` that stays on its node, such as a hostPath.
                                      type: string
                                  required:
                                  - size
                                  - volume
                                  type: object
                                mode:
                                  description: |-
                                    PerNode: each node has its own files at this path. Replicated: the same path on several
                                    nodes is one file. Cached: S3 data, kept in a folder on each node between jobs.
                                  enum:
                                  - PerNode
                                  - Replicated
                                  - Cached
                                  type: string
                                nodeSelector:
                                  additionalProperties:
                                    type: string
                                  description: The labels of the nodes that hold the data. Default all nodes that take pods.
                                  type: object
                                onMissingNode:
                                  description: What to do without a node's listing.
                                  enum:
                                  - Fail
                                  - Skip
                                  type: string
                              required:
                              - mode
                              type: object
                            map:
                              description: This input's own map program, in place of the step's. For joins.
                              properties:
                                args:
                                  additionalProperties:
                                    x-kubernetes-int-or-string: true
                                  description: The function's arguments.
                                  type: object
                                command:
                                  description: "A program and its arguments, run with no shell: lines on stdin, lines on stdout."
                                  items:
                                    type: string
                                  type: array
                                function:
                                  description: A built-in function, or one in `executable`. Give this, `command` or `python`.
                                  type: string
                                python:
                                  description: >-
                                    A Python function or class, as `module:name`. The module is in `files` or in a
                                    package.
                                  type: string
                              type: object
                              x-kubernetes-validations:
                              - message: needs exactly one of function, command and python
                                rule: "(has(self.__function__) ? 1 : 0) + (has(self.command) ? 1 : 0) + (has(self.python) ? 1 : 0) == 1"
                            processPerFile:
                              description: Whether a command starts anew for each file of a split. Default true.
                              type: boolean
                            quote:
                              description: "Csv: the character that quotes a value. Default a double quote. Empty turns quoting off."
                              type: string
                            reader:
                              description: "Custom: the reader in `executable`."
                              properties:
                                args:
                                  additionalProperties:
                                    x-kubernetes-int-or-string: true
                                  description: The function's arguments.
                                  type: object
                                function:
                                  description: The name it is registered under.
                                  type: string
                              required:
                              - function
                              type: object
                            recordBytes:
                              description: "Fixed: the size of a record."
                              format: uint32
                              minimum: 1.0
                              type: integer
                            rowsAt:
                              description: "Json: the member that holds the array of rows."
                              type: string
                            s3:
                              description: S3 settings that differ from the environment.
                              properties:
                                anonymous:
                                  description: Sends no credentials, for a public bucket.
                                  type: boolean
                                caBundle:
                                  description: "More CA certificates to trust: PEM text, or the path of a PEM file."
                                  type: string
                                endpoint:
                                  description: The server's `https://` or `http://` URL.
                                  type: string
                                nodeRole:
                                  description: >-
                                    Allows credentials from the instance metadata service when the environment has
                                    none.
                                  type: boolean
                                region:
                                  description: The bucket's region.
                                  type: string
                              type: object
                            skipRows:
                              description: "Csv and Lines: lines to drop at the start of each file."
                              format: uint32
                              minimum: 0.0
                              type: integer
                            splitSize:
                              description: >-
                                Bytes for one map task, such as 64Mi. The default follows the input's size, at
                                most 256Mi.
                              x-kubernetes-int-or-string: true
                            step:
                              description: Reads the output of the earlier step of this name, in place of `url`.
                              type: string
                            types:
                              additionalProperties:
                                type: string
                              description: "Rows: gives columns a type: Text, Integer, Float, Decimal(P,S), Boolean, Date or Timestamp."
                              type: object
                            url:
                              description: |-
                                A file, a folder (recursive) or a glob: `s3://`, `file://` or a path relative to the job
                                file. Names below it that start with `_` or `.` are skipped, but for folders such as
                                `_day=2`. Compressed files, such as `.gz`, `.zst`, `.bz2` and `.xz`, are decompressed.
                              type: string
                            where:
                              description: "Rows: keeps those that meet these conditions on a column and constants, in SQL's syntax."
                              type: string
                            withSource:
                              description: Puts the file's URL (and node, if it has one) and a tab before each record.
                              type: boolean
                          type: object
                          x-kubernetes-validations:
                          - message: needs a url or a step
                            rule: >-
                              has(self.url) || has(self.step) || (has(self.format) && self.format in
                              ['Range', 'Custom'])
                        maxItems: 256
                        minItems: 1
                        type: array
                      master:
                        description: The master pod.
                        properties:
                          podTemplate:
                            description: Merged over the pod that the operator makes. Its container is called `master`.
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          resources:
                            description: As in a container. The default requests 50m of CPU and 128Mi of memory.
                            properties:
                              claims:
                                description: |-
                                  Claims lists the names of resources, defined in spec.resourceClaims, that are used by this container.

                                  This is an alpha field and requires enabling the DynamicResourceAllocation feature gate.

                                  This field is immutable. It can only be set for containers.
                                items:
                                  description: ResourceClaim references one entry in PodSpec.ResourceClaims.
                                  properties:
                                    name:
                                      description: >-
                                        Name must match the name of one entry in pod.spec.resourceClaims of the Pod
                                        where this field is used. It makes that resource available inside a container.
                                      type: string
                                    request:
                                      description: >-
                                        Request is the name chosen for a request in the referenced claim. If empty,
                                        everything from the claim is made available, otherwise only the result of this
                                        request.
                                      type: string
                                  required:
                                  - name
                                  type: object
                                type: array
                              limits:
                                additionalProperties:
                                  description: |-
                                    Quantity is a fixed-point representation of a number. It provides convenient marshaling/unmarshaling in JSON and YAML, in addition to String() and AsInt64() accessors.

                                    The serialization format is:

                                    ``` <quantity>        ::= <signedNumber><suffix>

                                    	(Note that <suffix> may be empty, from the "" case in <decimalSI>.)

                                    <digit>           ::= 0 | 1 | ... | 9 <digits>          ::= <digit> | <digit><digits> <number>          ::= <digits> | <digits>.<digits> | <digits>. | .<digits> <sign>            ::= "+" | "-" <signedNumber>    ::= <number> | <sign><number> <suffix>          ::= <binarySI> | <decimalExponent> | <decimalSI> <binarySI>        ::= Ki | Mi | Gi | Ti | Pi | Ei

                                    	(International System of units; See: http://physics.nist.gov/cuu/Units/binary.html)

                                    <decimalSI>       ::= m | "" | k | M | G | T | P | E

                                    	(Note that 1024 = 1Ki but 1000 = 1k; I didn't choose the capitalization.)

                                    <decimalExponent> ::= "e" <signedNumber> | "E" <signedNumber> ```

                                    No matter which of the three exponent forms is used, no quantity may represent a number greater than 2^63-1 in magnitude, nor may it have more than 3 decimal places. Numbers larger or more precise will be capped or rounded up. (E.g.: 0.1m will rounded up to 1m.) This may be extended in the future if we require larger or smaller quantities.

                                    When a Quantity is parsed from a string, it will remember the type of suffix it had, and will use the same type again when it is serialized.

                                    Before serializing, Quantity will be put in "canonical form". This means that Exponent/suffix will be adjusted up or down (with a corresponding increase or decrease in Mantissa) such that:

                                    - No precision is lost - No fractional digits will be emitted - The exponent (or suffix) is as large as possible.

                                    The sign will be omitted unless the number is negative.

                                    Examples:

                                    - 1.5 will be serialized as "1500m" - 1.5Gi will be serialized as "1536Mi"

                                    Note that the quantity will NEVER be internally represented by a floating point number. That is the whole point of this exercise.

                                    Non-canonical values will still parse as long as they are well formed, but will be re-emitted in their canonical form. (So always use canonical form, or don't diff.)

                                    This format is intended to make it difficult to use these numbers without writing some sort of special handling code in the hopes that that will cause implementors to also use a fixed point implementation.
                                  x-kubernetes-int-or-string: true
                                description: "Limits describes the maximum amount of compute resources allowed. More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/"
                                type: object
                              requests:
                                additionalProperties:
                                  description: |-
                                    Quantity is a fixed-point representation of a number. It provides convenient marshaling/unmarshaling in JSON and YAML, in addition to String() and AsInt64() accessors.

                                    The serialization format is:

                                    ``` <quantity>        ::= <signedNumber><suffix>

                                    	(Note that <suffix> may be empty, from the "" case in <decimalSI>.)

                                    <digit>           ::= 0 | 1 | ... | 9 <digits>          ::= <digit> | <digit><digits> <number>          ::= <digits> | <digits>.<digits> | <digits>. | .<digits> <sign>            ::= "+" | "-" <signedNumber>    ::= <number> | <sign><number> <suffix>          ::= <binarySI> | <decimalExponent> | <decimalSI> <binarySI>        ::= Ki | Mi | Gi | Ti | Pi | Ei

                                    	(International System of units; See: http://physics.nist.gov/cuu/Units/binary.html)

                                    <decimalSI>       ::= m | "" | k | M | G | T | P | E

                                    	(Note that 1024 = 1Ki but 1000 = 1k; I didn't choose the capitalization.)

                                    <decimalExponent> ::= "e" <signedNumber> | "E" <signedNumber> ```

                                    No matter which of the three exponent forms is used, no quantity may represent a number greater than 2^63-1 in magnitude, nor may it have more than 3 decimal places. Numbers larger or more precise will be capped or rounded up. (E.g.: 0.1m will rounded up to 1m.) This may be extended in the future if we require larger or smaller quantities.

                                    When a Quantity is parsed from a string, it will remember the type of suffix it had, and will use the same type again when it is serialized.

                                    Before serializing, Quantity will be put in "canonical form". This means that Exponent/suffix will be adjusted up or down (with a corresponding increase or decrease in Mantissa) such that:

                                    - No precision is lost - No fractional digits will be emitted - The exponent (or suffix) is as large as possible.

                                    The sign will be omitted unless the number is negative.

                                    Examples:

                                    - 1.5 will be serialized as "1500m" - 1.5Gi will be serialized as "1536Mi"

                                    Note that the quantity will NEVER be internally represented by a floating point number. That is the whole point of this exercise.

                                    Non-canonical values will still parse as long as they are well formed, but will be re-emitted in their canonical form. (So always use canonical form, or don't diff.)

                                    This format is intended to make it difficult to use these numbers without writing some sort of special handling code in the hopes that that will cause implementors to also use a fixed point implementation.
                                  x-kubernetes-int-or-string: true
                                description: "Requests describes the minimum amount of compute resources required. If Requests is omitted for a container, it defaults to Limits if that is explicitly specified, otherwise to an implementation-defined value. Requests cannot exceed Limits. More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/"
                                type: object
                            type: object
                        type: object
                      output:
                        description: Where the last step's parts go.
                        properties:
                          compression:
                            description: A compression format.
                            enum:
                            - Gzip
                            - Zstd
                            type: string
                          format:
                            description: How records become bytes.
                            enum:
                            - Lines
                            - Csv
                            - Json
                            - Parquet
                            - Fixed
                            - Records
                            - Custom
                            type: string
                          ifExists:
                            description: What to do about an earlier output.
                            enum:
                            - Fail
                            - Replace
                            - ReplacePartitions
                            type: string
                          partSize:
                            description: Starts a new file at about this many bytes, such as 128Mi.
                            x-kubernetes-int-or-string: true
                          partitionBy:
                            description: "Rows: puts them in Hive-style folders by these columns, such as `dt=2026-03-01/`."
                            items:
                              type: string
                            type: array
                          s3:
                            description: S3 settings that differ from the environment.
                            properties:
                              anonymous:
                                description: Sends no credentials, for a public bucket.
                                type: boolean
                              caBundle:
                                description: "More CA certificates to trust: PEM text, or the path of a PEM file."
                                type: string
                              endpoint:
                                description: The server's `https://` or `http://` URL.
                                type: string
                              nodeRole:
                                description: >-
                                  Allows credentials from the instance metadata service when the environment has
                                  none.
                                type: boolean
                              region:
                                description: The bucket's region.
                                type: string
                            type: object
                          types:
                            additionalProperties:
                              type: string
                            description: "Rows: gives columns a type, as an input's `types` does."
                            type: object
                          url:
                            description: "A folder: `s3://`, `file://` or a path relative to the job file."
                            type: string
                          writer:
                            description: "Custom: the writer in `executable`."
                            properties:
                              args:
                                additionalProperties:
                                  x-kubernetes-int-or-string: true
                                description: The function's arguments.
                                type: object
                              function:
                                description: The name it is registered under.
                                type: string
                            required:
                            - function
                            type: object
                        required:
                        - url
                        type: object
                      params:
                        description: |-
                          Names and their default values. `${params.NAME}` expands in URLs, `args` and `where`, and
                          commands get the variable MAPREDUCE_PARAM_NAME.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      python:
                        description: |-
                          The packages that Python programs import. With this field or a `python` program, a job that
                          names no image gets the operator's Python image.
                        properties:
                          requirements:
                            description: |-
                              Packages as pip names them, such as `polars>=1.0`. They are resolved once for the job.
                              Commands can import them too.
                            items:
                              type: string
                            type: array
                        type: object
                      reuse:
                        description: >-
                          Keeps finished work, so that the next run does only what its changed files or
                          steps need.
                        properties:
                          url:
                            description: |-
                              A folder: `s3://`, `file://` or a path relative to the job file. It is reached with
                              `output.s3`. Jobs of different names may share it.
                            type: string
                          version:
                            description: |-
                              Any text or whole number. A new one drops all stored work, as is needed when a program reads
                              something that the job does not name, and that has changed.
                            x-kubernetes-int-or-string: true
                        required:
                        - url
                        type: object
                      serviceAccountName:
                        description: The pods' service account, for a cloud role. Its API token is not mounted.
                        type: string
                      startDeadlineSeconds:
                        description: |-
                          Fails a job that cannot start, or has nothing running, for this long. Time in a queue does
                          not count. Default 600.
                        format: uint32
                        minimum: 1.0
                        type: integer
                      steps:
                        description: >-
                          The map and reduce steps. Each reads the one before it. By default the job only
                          copies.
                        items:
                          description: One map, with an optional shuffle and reduce.
                          properties:
                            aggregate:
                              description: "What to compute for each group: entries such as `sum(bytes) as bytes`."
                              items:
                                type: string
                              type: array
                            combine:
                              description: Shrinks a map task's output before the shuffle. It may run any number of times.
                              properties:
                                args:
                                  additionalProperties:
                                    x-kubernetes-int-or-string: true
                                  description: The function's arguments.
                                  type: object
                                command:
                                  description: "A program and its arguments, run with no shell: lines on stdin, lines on stdout."
                                  items:
                                    type: string
                                  type: array
                                function:
                                  description: A built-in function, or one in `executable`. Give this, `command` or `python`.
                                  type: string
                                python:
                                  description: >-
                                    A Python function or class, as `module:name`. The module is in `files` or in a
                                    package.
                                  type: string
                              type: object
                              x-kubernetes-validations:
                              - message: needs exactly one of function, command and python
                                rule: "(has(self.__function__) ? 1 : 0) + (has(self.command) ? 1 : 0) + (has(self.python) ? 1 : 0) == 1"
                            from:
                              description: Inputs that the step reads in place of the step before. This starts a branch.
                              items:
                                description: One source of records.
                                properties:
                                  columns:
                                    description: "Rows: the columns to keep, in this order. `user.id` reaches into an object."
                                    items:
                                      type: string
                                    type: array
                                  comment:
                                    description: "Csv and Lines: lines that start with this are dropped."
                                    type: string
                                  count:
                                    description: "Range: how many numbers, from 0."
                                    format: uint64
                                    minimum: 0.0
                                    type: integer
                                  delimiter:
                                    description: "Csv: the character between columns. Default a comma, or the only one that the header has."
                                    type: string
                                  encoding:
                                    description: "Csv and Lines: the text's encoding, such as windows-1252. Default UTF-8."
                                    type: string
                                  escape:
                                    description: "Csv: the character before a quote inside a quoted value. By default the quote is doubled."
                                    type: string
                                  format:
                                    description: How bytes become records.
                                    enum:
                                    - Lines
                                    - Csv
                                    - Json
                                    - Parquet
                                    - WholeFile
                                    - Fixed
                                    - Records
                                    - Range
                                    - Custom
                                    type: string
                                  header:
                                    description: "Csv: whether the first row names the columns. Without one they are numbered from 1."
                                    type: boolean
                                  keyBytes:
                                    description: "Fixed: how many leading bytes are the key. Default all."
                                    format: uint32
                                    minimum: 0.0
                                    type: integer
                                  locality:
                                    description: Which nodes hold the data, so that maps run next to it.
                                    properties:
                                      cache:
                                        description: "Cached: where, and how much."
                                        properties:
                                          size:
                                            description: The most that this namespace keeps on one node, such as 50Gi.
                                            x-kubernetes-int-or-string: true
                                          volume:
                                            description: The name of an entry in `volumes` that stays on its node, such as a hostPath.
                                            type: string
                                        required:
                                        - size
                                        - volume
                                        type: object
                                      mode:
                                        description: |-
                                          PerNode: each node has its own files at this path. Replicated: the same path on several
                                          nodes is one file. Cached: S3 data, kept in a folder on each node between jobs.
                                        enum:
                                        - PerNode
                                        - Replicated
                                        - Cached
                                        type: string
                                      nodeSelector:
                                        additionalProperties:
                                          type: string
                                        description: The labels of the nodes that hold the data. Default all nodes that take pods.
                                        type: object
                                      onMissingNode:
                                        description: What to do without a node's listing.
                                        enum:
                                        - Fail
                                        - Skip
                                        type: string
                                    required:
                                    - mode
                                    type: object
                                  map:
                                    description: This input's own map program, in place of the step's. For joins.
                                    properties:
                                      args:
                                        additionalProperties:
                                          x-kubernetes-int-or-string: true
                                        description: The function's arguments.
                                        type: object
                                      command:
                                        description: "A program and its arguments, run with no shell: lines on stdin, lines on stdout."
                                        items:
                                          type: string
                                        type: array
                                      function:
                                        description: A built-in function, or one in `executable`. Give this, `command` or `python`.
                                        type: string
                                      python:
                                        description: >-
                                          A Python function or class, as `module:name`. The module is in `files` or in a
                                          package.
                                        type: string
                                    type: object
                                    x-kubernetes-validations:
                                    - message: needs exactly one of function, command and python
                                      rule: "(has(self.__function__) ? 1 : 0) + (has(self.command) ? 1 : 0) + (has(self.python) ? 1 : 0) == 1"
                                  processPerFile:
                                    description: Whether a command starts anew for each file of a split. Default true.
                                    type: boolean
                                  quote:
                                    description: "Csv: the character that quotes a value. Default a double quote. Empty turns quoting off."
                                    type: string
                                  reader:
                                    description: "Custom: the reader in `executable`."
                                    properties:
                                      args:
                                        additionalProperties:
                                          x-kubernetes-int-or-string: true
                                        description: The function's arguments.
                                        type: object
                                      function:
                                        description: The name it is registered under.
                                        type: string
                                    required:
                                    - function
                                    type: object
                                  recordBytes:
                                    description: "Fixed: the size of a record."
                                    format: uint32
                                    minimum: 1.0
                                    type: integer
                                  rowsAt:
                                    description: "Json: the member that holds the array of rows."
                                    type: string
                                  s3:
                                    description: S3 settings that differ from the environment.
                                    properties:
                                      anonymous:
                                        description: Sends no credentials, for a public bucket.
                                        type: boolean
                                      caBundle:
                                        description: "More CA certificates to trust: PEM text, or the path of a PEM file."
                                        type: string
                                      endpoint:
                                        description: The server's `https://` or `http://` URL.
                                        type: string
                                      nodeRole:
                                        description: >-
                                          Allows credentials from the instance metadata service when the environment has
                                          none.
                                        type: boolean
                                      region:
                                        description: The bucket's region.
                                        type: string
                                    type: object
                                  skipRows:
                                    description: "Csv and Lines: lines to drop at the start of each file."
                                    format: uint32
                                    minimum: 0.0
                                    type: integer
                                  splitSize:
                                    description: >-
                                      Bytes for one map task, such as 64Mi. The default follows the input's size, at
                                      most 256Mi.
                                    x-kubernetes-int-or-string: true
                                  step:
                                    description: Reads the output of the earlier step of this name, in place of `url`.
                                    type: string
                                  types:
                                    additionalProperties:
                                      type: string
                                    description: "Rows: gives columns a type: Text, Integer, Float, Decimal(P,S), Boolean, Date or Timestamp."
                                    type: object
                                  url:
                                    description: |-
                                      A file, a folder (recursive) or a glob: `s3://`, `file://` or a path relative to the job
                                      file. Names below it that start with `_` or `.` are skipped, but for folders such as
                                      `_day=2`. Compressed files, such as `.gz`, `.zst`, `.bz2` and `.xz`, are decompressed.
                                    type: string
                                  where:
                                    description: "Rows: keeps those that meet these conditions on a column and constants, in SQL's syntax."
                                    type: string
                                  withSource:
                                    description: Puts the file's URL (and node, if it has one) and a tab before each record.
                                    type: boolean
                                type: object
                                x-kubernetes-validations:
                                - message: needs a url or a step
                                  rule: >-
                                    has(self.url) || has(self.step) || (has(self.format) && self.format in
                                    ['Range', 'Custom'])
                              maxItems: 256
                              type: array
                            groupBy:
                              description: The columns that make a group of rows. Null is a group of its own.
                              items:
                                type: string
                              type: array
                            inputs:
                              description: More inputs, read after the output of the step before, in every round.
                              items:
                                description: One source of records.
                                properties:
                                  columns:
                                    description: "Rows: the columns to keep, in this order. `user.id` reaches into an object."
                                    items:
                                      type: string
                                    type: array
                                  comment:
                                    description: "Csv and Lines: lines that start with this are dropped."
                                    type: string
                                  count:
                                    description: "Range: how many numbers, from 0."
                                    format: uint64
                                    minimum: 0.0
                                    type: integer
                                  delimiter:
                                    description: "Csv: the character between columns. Default a comma, or the only one that the header has."
                                    type: string
                                  encoding:
                                    description: "Csv and Lines: the text's encoding, such as windows-1252. Default UTF-8."
                                    type: string
                                  escape:
                                    description: "Csv: the character before a quote inside a quoted value. By default the quote is doubled."
                                    type: string
                                  format:
                                    description: How bytes become records.
                                    enum:
                                    - Lines
                                    - Csv
                                    - Json
                                    - Parquet
                                    - WholeFile
                                    - Fixed
                                    - Records
                                    - Range
                                    - Custom
                                    type: string
                                  header:
                                    description: "Csv: whether the first row names the columns. Without one they are numbered from 1."
                                    type: boolean
                                  keyBytes:
                                    description: "Fixed: how many leading bytes are the key. Default all."
                                    format: uint32
                                    minimum: 0.0
                                    type: integer
                                  locality:
                                    description: Which nodes hold the data, so that maps run next to it.
                                    properties:
                                      cache:
                                        description: "Cached: where, and how much."
                                        properties:
                                          size:
                                            description: The most that this namespace keeps on one node, such as 50Gi.
                                            x-kubernetes-int-or-string: true
                                          volume:
                                            description: The name of an entry in `volumes` that stays on its node, such as a hostPath.
                                            type: string
                                        required:
                                        - size
                                        - volume
                                        type: object
                                      mode:
                                        description: |-
                                          PerNode: each node has its own files at this path. Replicated: the same path on several
                                          nodes is one file. Cached: S3 data, kept in a folder on each node between jobs.
                                        enum:
                                        - PerNode
                                        - Replicated
                                        - Cached
                                        type: string
                                      nodeSelector:
                                        additionalProperties:
                                          type: string
                                        description: The labels of the nodes that hold the data. Default all nodes that take pods.
                                        type: object
                                      onMissingNode:
                                        description: What to do without a node's listing.
                                        enum:
                                        - Fail
                                        - Skip
                                        type: string
                                    required:
                                    - mode
                                    type: object
                                  map:
                                    description: This input's own map program, in place of the step's. For joins.
                                    properties:
                                      args:
                                        additionalProperties:
                                          x-kubernetes-int-or-string: true
                                        description: The function's arguments.
                                        type: object
                                      command:
                                        description: "A program and its arguments, run with no shell: lines on stdin, lines on stdout."
                                        items:
                                          type: string
                                        type: array
                                      function:
                                        description: A built-in function, or one in `executable`. Give this, `command` or `python`.
                                        type: string
                                      python:
                                        description: >-
                                          A Python function or class, as `module:name`. The module is in `files` or in a
                                          package.
                                        type: string
                                    type: object
                                    x-kubernetes-validations:
                                    - message: needs exactly one of function, command and python
                                      rule: "(has(self.__function__) ? 1 : 0) + (has(self.command) ? 1 : 0) + (has(self.python) ? 1 : 0) == 1"
                                  processPerFile:
                                    description: Whether a command starts anew for each file of a split. Default true.
                                    type: boolean
                                  quote:
                                    description: "Csv: the character that quotes a value. Default a double quote. Empty turns quoting off."
                                    type: string
                                  reader:
                                    description: "Custom: the reader in `executable`."
                                    properties:
                                      args:
                                        additionalProperties:
                                          x-kubernetes-int-or-string: true
                                        description: The function's arguments.
                                        type: object
                                      function:
                                        description: The name it is registered under.
                                        type: string
                                    required:
                                    - function
                                    type: object
                                  recordBytes:
                                    description: "Fixed: the size of a record."
                                    format: uint32
                                    minimum: 1.0
                                    type: integer
                                  rowsAt:
                                    description: "Json: the member that holds the array of rows."
                                    type: string
                                  s3:
                                    description: S3 settings that differ from the environment.
                                    properties:
                                      anonymous:
                                        description: Sends no credentials, for a public bucket.
                                        type: boolean
                                      caBundle:
                                        description: "More CA certificates to trust: PEM text, or the path of a PEM file."
                                        type: string
                                      endpoint:
                                        description: The server's `https://` or `http://` URL.
                                        type: string
                                      nodeRole:
                                        description: >-
                                          Allows credentials from the instance metadata service when the environment has
                                          none.
                                        type: boolean
                                      region:
                                        description: The bucket's region.
                                        type: string
                                    type: object
                                  skipRows:
                                    description: "Csv and Lines: lines to drop at the start of each file."
                                    format: uint32
                                    minimum: 0.0
                                    type: integer
                                  splitSize:
                                    description: >-
                                      Bytes for one map task, such as 64Mi. The default follows the input's size, at
                                      most 256Mi.
                                    x-kubernetes-int-or-string: true
                                  step:
                                    description: Reads the output of the earlier step of this name, in place of `url`.
                                    type: string
                                  types:
                                    additionalProperties:
                                      type: string
                                    description: "Rows: gives columns a type: Text, Integer, Float, Decimal(P,S), Boolean, Date or Timestamp."
                                    type: object
                                  url:
                                    description: |-
                                      A file, a folder (recursive) or a glob: `s3://`, `file://` or a path relative to the job
                                      file. Names below it that start with `_` or `.` are skipped, but for folders such as
                                      `_day=2`. Compressed files, such as `.gz`, `.zst`, `.bz2` and `.xz`, are decompressed.
                                    type: string
                                  where:
                                    description: "Rows: keeps those that meet these conditions on a column and constants, in SQL's syntax."
                                    type: string
                                  withSource:
                                    description: Puts the file's URL (and node, if it has one) and a tab before each record.
                                    type: boolean
                                type: object
                                x-kubernetes-validations:
                                - message: needs a url or a step
                                  rule: >-
                                    has(self.url) || has(self.step) || (has(self.format) && self.format in
                                    ['Range', 'Custom'])
                              maxItems: 256
                              type: array
                            join:
                              description: Joins another input to the rows, after `map`.
                              properties:
                                kind:
                                  description: Which rows a join gives.
                                  enum:
                                  - Inner
                                  - Left
                                  - Full
                                  - Semi
                                  - Anti
                                  type: string
                                using:
                                  description: "The keys: a column of both sides, or `left_column = right_column`."
                                  items:
                                    type: string
                                  type: array
                                with:
                                  description: The right side.
                                  properties:
                                    columns:
                                      description: "Rows: the columns to keep, in this order. `user.id` reaches into an object."
                                      items:
                                        type: string
                                      type: array
                                    comment:
                                      description: "Csv and Lines: lines that start with this are dropped."
                                      type: string
                                    count:
                                      description: "Range: how many numbers, from 0."
                                      format: uint64
                                      minimum: 0.0
                                      type: integer
                                    delimiter:
                                      description: "Csv: the character between columns. Default a comma, or the only one that the header has."
                                      type: string
                                    encoding:
                                      description: "Csv and Lines: the text's encoding, such as windows-1252. Default UTF-8."
                                      type: string
                                    escape:
                                      description: "Csv: the character before a quote inside a quoted value. By default the quote is doubled."
                                      type: string
                                    format:
                                      description: How bytes become records.
                                      enum:
                                      - Lines
                                      - Csv
                                      - Json
                                      - Parquet
                                      - WholeFile
                                      - Fixed
                                      - Records
                                      - Range
                                      - Custom
                                      type: string
                                    header:
                                      description: "Csv: whether the first row names the columns. Without one they are numbered from 1."
                                      type: boolean
                                    keyBytes:
                                      description: "Fixed: how many leading bytes are the key. Default all."
                                      format: uint32
                                      minimum: 0.0
                                      type: integer
                                    locality:
                                      description: Which nodes hold the data, so that maps run next to it.
                                      properties:
                                        cache:
                                          description: "Cached: where, and how much."
                                          properties:
                                            size:
                                              description: The most that this namespace keeps on one node, such as 50Gi.
                                              x-kubernetes-int-or-string: true
                                            volume:
                                              description: The name of an entry in `volumes` that stays on its node, such as a hostPath.
                                              type: string
                                          required:
                                          - size
                                          - volume
                                          type: object
                                        mode:
                                          description: |-
                                            PerNode: each node has its own files at this path. Replicated: the same path on several
                                            nodes is one file. Cached: S3 data, kept in a folder on each node between jobs.
                                          enum:
                                          - PerNode
                                          - Replicated
                                          - Cached
                                          type: string
                                        nodeSelector:
                                          additionalProperties:
                                            type: string
                                          description: The labels of the nodes that hold the data. Default all nodes that take pods.
                                          type: object
                                        onMissingNode:
                                          description: What to do without a node's listing.
                                          enum:
                                          - Fail
                                          - Skip
                                          type: string
                                      required:
                                      - mode
                                      type: object
                                    map:
                                      description: This input's own map program, in place of the step's. For joins.
                                      properties:
                                        args:
                                          additionalProperties:
                                            x-kubernetes-int-or-string: true
                                          description: The function's arguments.
                                          type: object
                                        command:
                                          description: "A program and its arguments, run with no shell: lines on stdin, lines on stdout."
                                          items:
                                            type: string
                                          type: array
                                        function:
                                          description: A built-in function, or one in `executable`. Give this, `command` or `python`.
                                          type: string
                                        python:
                                          description: >-
                                            A Python function or class, as `module:name`. The module is in `files` or in a
                                            package.
                                          type: string
                                      type: object
                                      x-kubernetes-validations:
                                      - message: needs exactly one of function, command and python
                                        rule: "(has(self.__function__) ? 1 : 0) + (has(self.command) ? 1 : 0) + (has(self.python) ? 1 : 0) == 1"
                                    processPerFile:
                                      description: Whether a command starts anew for each file of a split. Default true.
                                      type: boolean
                                    quote:
                                      description: "Csv: the character that quotes a value. Default a double quote. Empty turns quoting off."
                                      type: string
                                    reader:
                                      description: "Custom: the reader in `executable`."
                                      properties:
                                        args:
                                          additionalProperties:
                                            x-kubernetes-int-or-string: true
                                          description: The function's arguments.
                                          type: object
                                        function:
                                          description: The name it is registered under.
                                          type: string
                                      required:
                                      - function
                                      type: object
                                    recordBytes:
                                      description: "Fixed: the size of a record."
                                      format: uint32
                                      minimum: 1.0
                                      type: integer
                                    rowsAt:
                                      description: "Json: the member that holds the array of rows."
                                      type: string
                                    s3:
                                      description: S3 settings that differ from the environment.
                                      properties:
                                        anonymous:
                                          description: Sends no credentials, for a public bucket.
                                          type: boolean
                                        caBundle:
                                          description: "More CA certificates to trust: PEM text, or the path of a PEM file."
                                          type: string
                                        endpoint:
                                          description: The server's `https://` or `http://` URL.
                                          type: string
                                        nodeRole:
                                          description: >-
                                            Allows credentials from the instance metadata service when the environment has
                                            none.
                                          type: boolean
                                        region:
                                          description: The bucket's region.
                                          type: string
                                      type: object
                                    skipRows:
                                      description: "Csv and Lines: lines to drop at the start of each file."
                                      format: uint32
                                      minimum: 0.0
                                      type: integer
                                    splitSize:
                                      description: >-
                                        Bytes for one map task, such as 64Mi. The default follows the input's size, at
                                        most 256Mi.
                                      x-kubernetes-int-or-string: true
                                    step:
                                      description: Reads the output of the earlier step of this name, in place of `url`.
                                      type: string
                                    types:
                                      additionalProperties:
                                        type: string
                                      description: "Rows: gives columns a type: Text, Integer, Float, Decimal(P,S), Boolean, Date or Timestamp."
                                      type: object
                                    url:
                                      description: |-
                                        A file, a folder (recursive) or a glob: `s3://`, `file://` or a path relative to the job
                                        file. Names below it that start with `_` or `.` are skipped, but for folders such as
                                        `_day=2`. Compressed files, such as `.gz`, `.zst`, `.bz2` and `.xz`, are decompressed.
                                      type: string
                                    where:
                                      description: "Rows: keeps those that meet these conditions on a column and constants, in SQL's syntax."
                                      type: string
                                    withSource:
                                      description: Puts the file's URL (and node, if it has one) and a tab before each record.
                                      type: boolean
                                  type: object
                                  x-kubernetes-validations:
                                  - message: needs a url or a step
                                    rule: >-
                                      has(self.url) || has(self.step) || (has(self.format) && self.format in
                                      ['Range', 'Custom'])
                              required:
                              - using
                              - with
                              type: object
                            key:
                              description: How lines are cut into key and value, and how keys are grouped and ordered.
                              properties:
                                alwaysSeparate:
                                  description: Always writes a tab after the key, also when there is no value, as Hadoop does.
                                  type: boolean
                                fields:
                                  description: How many leading fields of a line are its key. Default 1.
                                  format: uint32
                                  maximum: 256.0
                                  minimum: 1.0
                                  type: integer
                                groupFields:
                                  description: How many leading key fields make one reduce call. Default all.
                                  format: uint32
                                  minimum: 1.0
                                  type: integer
                                order:
                                  description: The fields to sort by, first to last. Fields left out follow as ascending bytes.
                                  items:
                                    description: How one key field sorts.
                                    properties:
                                      descending:
                                        description: Largest first.
                                        type: boolean
                                      field:
                                        description: The field, counted from 1.
                                        format: uint32
                                        minimum: 1.0
                                        type: integer
                                      numeric:
                                        description: >-
                                          Compares as a decimal number. An empty field sorts first; other text is an
                                          error.
                                        type: boolean
                                    required:
                                    - field
                                    type: object
                                  type: array
                                separator:
                                  description: The text between fields. Default a tab.
                                  type: string
                                valueSeparator:
                                  description: |-
                                    Ends the key where this text first occurs, so that `separator` only splits the key into its
                                    fields. The last of them takes the rest of the key. For commands and the function identity.
                                  type: string
                              type: object
                            limit:
                              description: Keeps only this many rows of each group, or of the whole step.
                              format: uint64
                              minimum: 0.0
                              type: integer
                            map:
                              description: Turns input records into keys and values. Default the function identity.
                              properties:
                                args:
                                  additionalProperties:
                                    x-kubernetes-int-or-string: true
                                  description: The function's arguments.
                                  type: object
                                command:
                                  description: "A program and its arguments, run with no shell: lines on stdin, lines on stdout."
                                  items:
                                    type: string
                                  type: array
                                function:
                                  description: A built-in function, or one in `executable`. Give this, `command` or `python`.
                                  type: string
                                python:
                                  description: >-
                                    A Python function or class, as `module:name`. The module is in `files` or in a
                                    package.
                                  type: string
                              type: object
                              x-kubernetes-validations:
                              - message: needs exactly one of function, command and python
                                rule: "(has(self.__function__) ? 1 : 0) + (has(self.command) ? 1 : 0) + (has(self.python) ? 1 : 0) == 1"
                            name:
                              description: |-
                                Its name in the status, in errors, in its tasks' names and for `--until`. The default is
                                `step-N`, counted from 1.
                              type: string
                            orderBy:
                              description: "The order of each group's rows, or of all rows: entries such as `ts desc` or `random(7)`."
                              items:
                                type: string
                              type: array
                            partition:
                              description: How keys are spread over parts.
                              properties:
                                args:
                                  additionalProperties:
                                    x-kubernetes-int-or-string: true
                                  description: The partitioner's arguments.
                                  type: object
                                count:
                                  description: >-
                                    The number of parts, and so of reduce tasks. The default follows the input's
                                    size.
                                  format: uint32
                                  maximum: 65536.0
                                  minimum: 1.0
                                  type: integer
                                fields:
                                  description: How many leading key fields choose the part. Default `key.groupFields`.
                                  format: uint32
                                  minimum: 1.0
                                  type: integer
                                function:
                                  description: A partitioner in `executable`, in place of `method`.
                                  type: string
                                method:
                                  description: A built-in way to choose a key's part.
                                  enum:
                                  - Hash
                                  - Range
                                  type: string
                              type: object
                            reduce:
                              description: |-
                                Gets each key's values, keys in order. Without it the step is map-only and keeps input
                                order.
                              properties:
                                args:
                                  additionalProperties:
                                    x-kubernetes-int-or-string: true
                                  description: The function's arguments.
                                  type: object
                                command:
                                  description: "A program and its arguments, run with no shell: lines on stdin, lines on stdout."
                                  items:
                                    type: string
                                  type: array
                                function:
                                  description: A built-in function, or one in `executable`. Give this, `command` or `python`.
                                  type: string
                                python:
                                  description: >-
                                    A Python function or class, as `module:name`. The module is in `files` or in a
                                    package.
                                  type: string
                              type: object
                              x-kubernetes-validations:
                              - message: needs exactly one of function, command and python
                                rule: "(has(self.__function__) ? 1 : 0) + (has(self.command) ? 1 : 0) + (has(self.python) ? 1 : 0) == 1"
                            repeat:
                              description: >-
                                Runs the step this many times, each on the output of the last. Tasks see
                                MAPREDUCE_ROUND.
                              format: uint32
                              minimum: 1.0
                              type: integer
                            untilZero:
                              description: >-
                                Ends the rounds early, after one that leaves this counter at 0. The job fails
                                if none does.
                              type: string
                          type: object
                          x-kubernetes-validations:
                          - message: combine needs a reduce
                            rule: has(self.reduce) || !has(self.combine)
                          - message: partition needs a reduce, a join or groups
                            rule: "!has(self.partition) || has(self.reduce) || has(self.join) || has(self.groupBy) || has(self.orderBy) || has(self.aggregate) || has(self.limit)"
                        maxItems: 256
                        minItems: 1
                        type: array
                      suspend:
                        description: |-
                          Removes the pods until it is false again. Finished steps, parts and maps are kept. It may
                          change after creation.
                        type: boolean
                      ttlSecondsAfterFinished:
                        description: |-
                          Deletes the resource this long after it finished. The output stays. It may change after
                          creation.
                        format: uint32
                        minimum: 0.0
                        type: integer
                      volumeMounts:
                        description: Mounts, as in a container. Every local path in the job must lie below one.
                        items:
                          description: VolumeMount describes a mounting of a Volume within a container.
                          properties:
                            mountPath:
                              description: >-
                                Path within the container at which the volume should be mounted.  Must not
                                contain ':'.
                              type: string
                            mountPropagation:
                              description: >-
                                mountPropagation determines how mounts are propagated from the host to
                                container and the other way around. When not set, MountPropagationNone is used. This
                                field is beta in 1.10. When RecursiveReadOnly is set to IfPossible or to Enabled,
                                MountPropagation must be None or unspecified (which defaults to None).
                              type: string
                            name:
                              description: This must match the Name of a Volume.
                              type: string
                            readOnly:
                              description: >-
                                Mounted read-only if true, read-write otherwise (false or unspecified).
                                Defaults to false.
                              type: boolean
                            recursiveReadOnly:
                              description: |-
                                RecursiveReadOnly specifies whether read-only mounts should be handled recursively.

                                If ReadOnly is false, this field has no meaning and must be unspecified.

                                If ReadOnly is true, and this field is set to Disabled, the mount is not made recursively read-only.  If this field is set to IfPossible, the mount is made recursively read-only, if it is supported by the container runtime.  If this field is set to Enabled, the mount is made recursively read-only if it is supported by the container runtime, otherwise the pod will not be started and an error will be generated to indicate the reason.

                                If this field is set to IfPossible or Enabled, MountPropagation must be set to None (or be unspecified, which defaults to None).

                                If this field is not specified, it is treated as an equivalent of Disabled.
                              type: string
                            subPath:
                              description: >-
                                Path within the volume from which the container's volume should be mounted.
                                Defaults to "" (volume's root).
                              type: string
                            subPathExpr:
                              description: >-
                                Expanded path within the volume from which the container's volume should be
                                mounted. Behaves similarly to SubPath but environment variable references
                                $(VAR_NAME) are expanded using the container's environment. Defaults to "" (volume's root).
                                SubPathExpr and SubPath are mutually exclusive.
                              type: string
                          required:
                          - mountPath
                          - name
                          type: object
                        type: array
                      volumes:
                        description: Volumes, as in a pod.
                        items:
                          description: >-
                            Volume represents a named volume in a pod that may be accessed by any container
                            in the pod.
                          properties:
                            awsElasticBlockStore:
                              description: "awsElasticBlockStore represents an AWS Disk resource that is attached to a kubelet's host machine and then exposed to the pod. Deprecated: AWSElasticBlockStore is deprecated. All operations for the in-tree awsElasticBlockStore type are redirected to the ebs.csi.aws.com CSI driver. More info: https://kubernetes.io/docs/concepts/storage/volumes#awselasticblockstore"
                              properties:
                                fsType:
                                  description: "fsType is the filesystem type of the volume that you want to mount. Tip: Ensure that the filesystem type is supported by the host operating system. Examples: \"ext4\", \"xfs\", \"ntfs\". Implicitly inferred to be \"ext4\" if unspecified. More info: https://kubernetes.io/docs/concepts/storage/volumes#awselasticblockstore"
                                  type: string
                                partition:
                                  description: "partition is the partition in the volume that you want to mount. If omitted, the default is to mount by volume name. Examples: For volume /dev/sda1, you specify the partition as \"1\". Similarly, the volume partition for /dev/sda is \"0\" (or you can leave the property empty)."
                                  format: int32
                                  type: integer
                                readOnly:
                                  description: "readOnly value true will force the readOnly setting in VolumeMounts. More info: https://kubernetes.io/docs/concepts/storage/volumes#awselasticblockstore"
                                  type: boolean
                                volumeID:
                                  description: "volumeID is unique ID of the persistent disk resource in AWS (Amazon EBS volume). More info: https://kubernetes.io/docs/concepts/storage/volumes#awselasticblockstore"
                                  type: string
                              required:
                              - volumeID
                              type: object
                            azureDisk:
                              description: "azureDisk represents an Azure Data Disk mount on the host and bind mount to the pod. Deprecated: AzureDisk is deprecated. All operations for the in-tree azureDisk type are redirected to the disk.csi.azure.com CSI driver."
                              properties:
                                cachingMode:
                                  description: "cachingMode is the Host Caching mode: None, Read Only, Read Write."
                                  type: string
                                diskName:
                                  description: diskName is the Name of the data disk in the blob storage
                                  type: string
                                diskURI:
                                  description: diskURI is the URI of data disk in the blob storage
                                  type: string
                                fsType:
                                  description: >-
                                    fsType is Filesystem type to mount. Must be a filesystem type supported by the
                                    host operating system. Ex. "ext4", "xfs", "ntfs". Implicitly inferred to be
                                    "ext4" if unspecified.
                                  type: string
                                kind:
                                  description: "kind expected values are Shared: multiple blob disks per storage account  Dedicated: single blob disk per storage account  Managed: azure managed data disk (only in managed availability set). defaults to shared"
                                  type: string
                                readOnly:
                                  description: >-
                                    readOnly Defaults to false (read/write). ReadOnly here will force the ReadOnly
                                    setting in VolumeMounts.
                                  type: boolean
                              required:
                              - diskName
                              - diskURI
                              type: object
                            azureFile:
                              description: "azureFile represents an Azure File Service mount on the host and bind mount to the pod. Deprecated: AzureFile is deprecated. All operations for the in-tree azureFile type are redirected to the file.csi.azure.com CSI driver."
                              properties:
                                readOnly:
                                  description: >-
                                    readOnly defaults to false (read/write). ReadOnly here will force the ReadOnly
                                    setting in VolumeMounts.
                                  type: boolean
                                secretName:
                                  description: >-
                                    secretName is the  name of secret that contains Azure Storage Account Name and
                                    Key
                                  type: string
                                shareName:
                                  description: shareName is the azure share Name
                                  type: string
                              required:
                              - secretName
                              - shareName
                              type: object
                            cephfs:
                              description: "cephFS represents a Ceph FS mount on the host that shares a pod's lifetime. Deprecated: CephFS is deprecated and the in-tree cephfs type is no longer supported."
                              properties:
                                monitors:
                                  description: "monitors is Required: Monitors is a collection of Ceph monitors More info: https://examples.k8s.io/volumes/cephfs/README.md#how-to-use-it"
                                  items:
                                    type: string
                                  type: array
                                path:
                                  description: "path is Optional: Used as the mounted root, rather than the full Ceph tree, default is /"
                                  type: string
                                readOnly:
                                  description: "readOnly is Optional: Defaults to false (read/write). ReadOnly here will force the ReadOnly setting in VolumeMounts. More info: https://examples.k8s.io/volumes/cephfs/README.md#how-to-use-it"
                                  type: boolean
                                secretFile:
                                  description: "secretFile is Optional: SecretFile is the path to key ring for User, default is /etc/ceph/user.secret More info: https://examples.k8s.io/volumes/cephfs/README.md#how-to-use-it"
                                  type: string
                                secretRef:
                                  description: "secretRef is Optional: SecretRef is reference to the authentication secret for User, default is empty. More info: https://examples.k8s.io/volumes/cephfs/README.md#how-to-use-it"
                                  properties:
                                    name:
                                      description: "Name of the referent. This field is effectively required, but due to backwards compatibility is allowed to be empty. Instances of this type with an empty value here are almost certainly wrong. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names"
                                      type: string
                                  required:
                                  - name
                                  type: object
                                user:
                                  description: "user is optional: User is the rados user name, default is admin More info: https://examples.k8s.io/volumes/cephfs/README.md#how-to-use-it"
                                  type: string
                              required:
                              - monitors
                              type: object
                            cinder:
                              description: "cinder represents a cinder volume attached and mounted on kubelets host machine. Deprecated: Cinder is deprecated. All operations for the in-tree cinder type are redirected to the cinder.csi.openstack.org CSI driver. More info: https://examples.k8s.io/mysql-cinder-pd/README.md"
                              properties:
                                fsType:
                                  description: "fsType is the filesystem type to mount. Must be a filesystem type supported by the host operating system. Examples: \"ext4\", \"xfs\", \"ntfs\". Implicitly inferred to be \"ext4\" if unspecified. More info: https://examples.k8s.io/mysql-cinder-pd/README.md"
                                  type: string
                                readOnly:
                                  description: "readOnly defaults to false (read/write). ReadOnly here will force the ReadOnly setting in VolumeMounts. More info: https://examples.k8s.io/mysql-cinder-pd/README.md"
                                  type: boolean
                                secretRef:
                                  description: "secretRef is optional: points to a secret object containing parameters used to connect to OpenStack."
                                  properties:
                                    name:
                                      description: "Name of the referent. This field is effectively required, but due to backwards compatibility is allowed to be empty. Instances of this type with an empty value here are almost certainly wrong. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names"
                                      type: string
                                  required:
                                  - name
                                  type: object
                                volumeID:
                                  description: "volumeID used to identify the volume in cinder. More info: https://examples.k8s.io/mysql-cinder-pd/README.md"
                                  type: string
                              required:
                              - volumeID
                              type: object
                            configMap:
                              description: configMap represents a configMap that should populate this volume
                              properties:
                                defaultMode:
                                  description: "defaultMode is optional: mode bits used to set permissions on created files by default. Must be an octal value between 0000 and 0777 or a decimal value between 0 and 511. YAML accepts both octal and decimal values, JSON requires decimal values for mode bits. Defaults to 0644. Directories within the path are not affected by this setting. This might be in conflict with other options that affect the file mode, like fsGroup, and the result can be other mode bits set."
                                  format: int32
                                  type: integer
                                items:
                                  description: >-
                                    items if unspecified, each key-value pair in the Data field of the referenced
                                    ConfigMap will be projected into the volume as a file whose name is the key and
                                    content is the value. If specified, the listed keys will be projected into the
                                    specified paths, and unlisted keys will not be present. If a key is specified which
                                    is not present in the ConfigMap, the volume setup will error unless it is marked
                                    optional. Paths must be relative and may not contain the '..' path or start with
                                    '..'.
                                  items:
                                    description: Maps a string key to a path within a volume.
                                    properties:
                                      key:
                                        description: key is the key to project.
                                        type: string
                                      mode:
                                        description: "mode is Optional: mode bits used to set permissions on this file. Must be an octal value between 0000 and 0777 or a decimal value between 0 and 511. YAML accepts both octal and decimal values, JSON requires decimal values for mode bits. If not specified, the volume defaultMode will be used. This might be in conflict with other options that affect the file mode, like fsGroup, and the result can be other mode bits set."
                                        format: int32
                                        type: integer
                                      path:
                                        description: >-
                                          path is the relative path of the file to map the key to. May not be an absolute
                                          path. May not contain the path element '..'. May not start with the string '..'.
                                        type: string
                                    required:
                                    - key
                                    - path
                                    type: object
                                  type: array
                                name:
                                  description: "Name of the referent. This field is effectively required, but due to backwards compatibility is allowed to be empty. Instances of this type with an empty value here are almost certainly wrong. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names"
                                  type: string
                                optional:
                                  description: optional specify whether the ConfigMap or its keys must be defined
                                  type: boolean
                              required:
                              - name
                              type: object
                            csi:
                              description: >-
                                csi (Container Storage Interface) represents ephemeral storage that is handled
                                by certain external CSI drivers.
                              properties:
                                driver:
                                  description: >-
                                    driver is the name of the CSI driver that handles this volume. Consult with
                                    your admin for the correct name as registered in the cluster.
                                  type: string
                                fsType:
                                  description: >-
                                    fsType to mount. Ex. "ext4", "xfs", "ntfs". If not provided, the empty value is
                                    passed to the associated CSI driver which will determine the default filesystem
                                    to apply.
                                  type: string
                                nodePublishSecretRef:
                                  description: >-
                                    nodePublishSecretRef is a reference to the secret object containing sensitive
                                    information to pass to the CSI driver to complete the CSI NodePublishVolume and
                                    NodeUnpublishVolume calls. This field is optional, and  may be empty if no secret
                                    is required. If the secret object contains more than one secret, all secret
                                    references are passed.
                                  properties:
                                    name:
                                      description: "Name of the referent. This field is effectively required, but due to backwards compatibility is allowed to be empty. Instances of this type with an empty value here are almost certainly wrong. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names"
                                      type: string
                                  required:
                                  - name
                                  type: object
                                readOnly:
                                  description: >-
                                    readOnly specifies a read-only configuration for the volume. Defaults to false
                                    (read/write).
                                  type: boolean
                                volumeAttributes:
                                  additionalProperties:
                                    type: string
                                  description: >-
                                    volumeAttributes stores driver-specific properties that are passed to the CSI
                                    driver. Consult your driver's documentation for supported values.
                                  type: object
                              required:
                              - driver
                              type: object
                            downwardAPI:
                              description: >-
                                downwardAPI represents downward API about the pod that should populate this
                                volume
                              properties:
                                defaultMode:
                                  description: "Optional: mode bits to use on created files by default. Must be a Optional: mode bits used to set permissions on created files by default. Must be an octal value between 0000 and 0777 or a decimal value between 0 and 511. YAML accepts both octal and decimal values, JSON requires decimal values for mode bits. Defaults to 0644. Directories within the path are not affected by this setting. This might be in conflict with other options that affect the file mode, like fsGroup, and the result can be other mode bits set."
                                  format: int32
                                  type: integer
                                items:
                                  description: Items is a list of downward API volume file
                                  items:
                                    description: >-
                                      DownwardAPIVolumeFile represents information to create the file containing the
                                      pod field
                                    properties:
                                      fieldRef:
                                        description: "Required: Selects a field of the pod: only annotations, labels, name, namespace and uid are supported."
                                        properties:
                                          apiVersion:
                                            description: Version of the schema the FieldPath is written in terms of, defaults to "v1".
                                            type: string
                                          fieldPath:
                                            description: Path of the field to select in the specified API version.
                                            type: string
                                        required:
                                        - fieldPath
                                        type: object
                                      mode:
                                        description: "Optional: mode bits used to set permissions on this file, must be an octal value between 0000 and 0777 or a decimal value between 0 and 511. YAML accepts both octal and decimal values, JSON requires decimal values for mode bits. If not specified, the volume defaultMode will be used. This might be in conflict with other options that affect the file mode, like fsGroup, and the result can be other mode bits set."
                                        format: int32
                                        type: integer
                                      path:
                                        description: "Required: Path is  the relative path name of the file to be created. Must not be absolute or contain the '..' path. Must be utf-8 encoded. The first item of the relative path must not start with '..'"
                                        type: string
                                      resourceFieldRef:
                                        description: "Selects a resource of the container: only resources limits and requests (limits.cpu, limits.memory, requests.cpu and requests.memory) are currently supported."
                                        properties:
                                          containerName:
                                            description: "Container name: required for volumes, optional for env vars"
                                            type: string
                                          divisor:
                                            description: Specifies the output format of the exposed resources, defaults to "1"
                                            x-kubernetes-int-or-string: true
                                          resource:
                                            description: "Required: resource to select"
                                            type: string
                                        required:
                                        - resource
                                        type: object
                                    required:
                                    - path
                                    type: object
                                  type: array
                              type: object
                            emptyDir:
                              description: "emptyDir represents a temporary directory that shares a pod's lifetime. More info: https://kubernetes.io/docs/concepts/storage/volumes#emptydir"
                              properties:
                                medium:
                                  description: "medium represents what type of storage medium should back this directory. The default is \"\" which means to use the node's default medium. Must be an empty string (default) or Memory. More info: https://kubernetes.io/docs/concepts/storage/volumes#emptydir"
                                  type: string
                                sizeLimit:
                                  description: "sizeLimit is the total amount of local storage required for this EmptyDir volume. The size limit is also applicable for memory medium. The maximum usage on memory medium EmptyDir would be the minimum value between the SizeLimit specified here and the sum of memory limits of all containers in a pod. The default is nil which means that the limit is undefined. More info: https://kubernetes.io/docs/concepts/storage/volumes#emptydir"
                                  x-kubernetes-int-or-string: true
                              type: object
                            ephemeral:
                              description: |-
                                ephemeral represents a volume that is handled by a cluster storage driver. The volume's lifecycle is tied to the pod that defines it - it will be created before the pod starts, and deleted when the pod is removed.

                                Use this if: a) the volume is only needed while the pod runs, b) features of normal volumes like restoring from snapshot or capacity
                                   tracking are needed,
                                c) the storage driver is specified through a storage class, and d) the storage driver supports dynamic volume provisioning through
                                   a PersistentVolumeClaim (see EphemeralVolumeSource for more
                                   information on the connection between this volume type
                                   and PersistentVolumeClaim).

                                Use PersistentVolumeClaim or one of the vendor-specific APIs for volumes that persist for longer than the lifecycle of an individual pod.

                                Use CSI for light-weight local ephemeral volumes if the CSI driver is meant to be used that way - see the documentation of the driver for more information.

                                A pod can use both types of ephemeral volumes and persistent volumes at the same time.
                              properties:
                                volumeClaimTemplate:
                                  description: |-
                                    Will be used to create a stand-alone PVC to provision the volume. The pod in which this EphemeralVolumeSource is embedded will be the owner of the PVC, i.e. the PVC will be deleted together with the pod.  The name of the PVC will be `<pod name>-<volume name>` where `<volume name>` is the name from the `PodSpec.Volumes` array entry. Pod validation will reject the pod if the concatenated name is not valid for a PVC (for example, too long).

                                    An existing PVC with that name that is not owned by the pod will *not* be used for the pod to avoid using an unrelated volume by mistake. Starting the pod is then blocked until the unrelated PVC is removed. If such a pre-created PVC is meant to be used by the pod, the PVC has to updated with an owner reference to the pod once the pod exists. Normally this should not be necessary, but it may be useful when manually reconstructing a broken cluster.

                                    This field is read-only and no changes will be made by Kubernetes to the PVC after it has been created.

                                    Required, must not be nil.
                                  properties:
                                    metadata:
                                      description: >-
                                        May contain labels and annotations that will be copied into the PVC when
                                        creating it. No other fields are allowed and will be rejected during validation.
                                      properties:
                                        annotations:
                                          additionalProperties:
                                            type: string
                                          description: "Annotations is an unstructured key value map stored with a resource that may be set by external tools to store and retrieve arbitrary metadata. They are not queryable and should be preserved when modifying objects. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/annotations"
                                          type: object
                                        creationTimestamp:
                                          description: |-
                                            CreationTimestamp is a timestamp representing the server time when this object was created. It is not guaranteed to be set in happens-before order across separate operations. Clients may not set this value. It is represented in RFC3339 form and is in UTC.

                                            Populated by the system. Read-only. Null for lists. More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#metadata
                                          format: date-time
                                          type: string
                                        deletionGracePeriodSeconds:
                                          description: >-
                                            Number of seconds allowed for this object to gracefully terminate before it
                                            will be removed from the system. Only set when deletionTimestamp is also set. May
                                            only be shortened. Read-only.
                                          format: int64
                                          type: integer
                                        deletionTimestamp:
                                          description: |-
                                            DeletionTimestamp is RFC 3339 date and time at which this resource will be deleted. This field is set by the server when a graceful deletion is requested by the user, and is not directly settable by a client. The resource is expected to be deleted (no longer visible from resource lists, and not reachable by name) after the time in this field, once the finalizers list is empty. As long as the finalizers list contains items, deletion is blocked. Once the deletionTimestamp is set, this value may not be unset or be set further into the future, although it may be shortened or the resource may be deleted prior to this time. For example, a user may request that a pod is deleted in 30 seconds. The Kubelet will react by sending a graceful termination signal to the containers in the pod. After that 30 seconds, the Kubelet will send a hard termination signal (SIGKILL) to the container and after cleanup, remove the pod from the API. In the presence of network partitions, this object may still exist after this timestamp, until an administrator or automated process can determine the resource is fully terminated. If not set, graceful deletion of the object has not been requested.

                                            Populated by the system when a graceful deletion is requested. Read-only. More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#metadata
                                          format: date-time
                                          type: string
                                        finalizers:
                                          description: >-
                                            Must be empty before the object is deleted from the registry. Each entry is an
                                            identifier for the responsible component that will remove the entry from the
                                            list. If the deletionTimestamp of the object is non-nil, entries in this list can
                                            only be removed. Finalizers may be processed and removed in any order.  Order is NOT
                                            enforced because it introduces significant risk of stuck finalizers. finalizers
                                            is a shared field, any actor with permission can reorder it. If the finalizer
                                            list is processed in order, then this can lead to a situation in which the component
                                            responsible for the first finalizer in the list is waiting for a signal (field
                                            value, external system, or other) produced by a component responsible for a
                                            finalizer later in the list, resulting in a deadlock. Without enforced ordering
                                            finalizers are free to order amongst themselves and are not vulnerable to ordering
                                            changes in the list.
                                          items:
                                            type: string
                                          type: array
                                        generateName:
                                          description: |-
                                            GenerateName is an optional prefix, used by the server, to generate a unique name ONLY IF the Name field has not been provided. If this field is used, the name returned to the client will be different than the name passed. This value will also be combined with a unique suffix. The provided value has the same validation rules as the Name field, and may be truncated by the length of the suffix required to make the value unique on the server.

                                            If this field is specified and the generated name exists, the server will return a 409.

                                            Applied only if Name is not specified. More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#idempotency
                                          type: string
                                        generation:
                                          description: >-
                                            A sequence number representing a specific generation of the desired state.
                                            Populated by the system. Read-only.
                                          format: int64
                                          type: integer
                                        labels:
                                          additionalProperties:
                                            type: string
                                          description: "Map of string keys and values that can be used to organize and categorize (scope and select) objects. May match selectors of replication controllers and services. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/labels"
                                          type: object
                                        managedFields:
                                          description: >-
                                            ManagedFields maps workflow-id and version to the set of fields that are
                                            managed by that workflow. This is mostly for internal housekeeping, and users typically
                                            shouldn't need to set or understand this field. A workflow can be the user's
                                            name, a controller's name, or the name of a specific apply path like "ci-cd". The
                                            set of fields is always in the version that the workflow used when modifying the
                                            object.
                                          items:
                                            description: >-
                                              ManagedFieldsEntry is a workflow-id, a FieldSet and the group version of the
                                              resource that the fieldset applies to.
                                            properties:
                                              apiVersion:
                                                description: >-
                                                  APIVersion defines the version of this resource that this field set applies to.
                                                  The format is "group/version" just like the top-level APIVersion field. It is
                                                  necessary to track the version of a field set because it cannot be automatically
                                                  converted.
                                                type: string
                                              fieldsType:
                                                description: "FieldsType is the discriminator for the different fields format and version. There is currently only one possible value: \"FieldsV1\""
                                                type: string
                                              fieldsV1:
                                                description: >-
                                                  FieldsV1 holds the first JSON version format as described in the "FieldsV1"
                                                  type.
                                                type: object
                                              manager:
                                                description: Manager is an identifier of the workflow managing these fields.
                                                type: string
                                              operation:
                                                description: >-
                                                  Operation is the type of operation which lead to this ManagedFieldsEntry being
                                                  created. The only valid values for this field are 'Apply' and 'Update'.
                                                type: string
                                              subresource:
                                                description: >-
                                                  Subresource is the name of the subresource used to update that object, or empty
                                                  string if the object was updated through the main resource. The value of this
                                                  field is used to distinguish between managers, even if they share the same name.
                                                  For example, a status update will be distinct from a regular update using the same
                                                  manager name. Note that the APIVersion field is not related to the Subresource
                                                  field and it always corresponds to the version of the main resource.
                                                type: string
                                              time:
                                                description: >-
                                                  Time is the timestamp of when the ManagedFields entry was added. The timestamp
                                                  will also be updated if a field is added, the manager changes any of the owned
                                                  fields value or removes a field. The timestamp does not update when a field is
                                                  removed from the entry because another manager took it over.
                                                format: date-time
                                                type: string
                                            type: object
                                          type: array
                                        name:
                                          description: "Name must be unique within a namespace. Is required when creating resources, although some resources may allow a client to request the generation of an appropriate name automatically. Name is primarily intended for creation idempotence and configuration definition. Cannot be updated. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names#names"
                                          type: string
                                        namespace:
                                          description: |-
                                            Namespace defines the space within which each name must be unique. An empty namespace is equivalent to the "default" namespace, but "default" is the canonical representation. Not all objects are required to be scoped to a namespace - the value of this field for those objects will be empty.

                                            Must be a DNS_LABEL. Cannot be updated. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/namespaces
                                          type: string
                                        ownerReferences:
                                          description: >-
                                            List of objects depended by this object. If ALL objects in the list have been
                                            deleted, this object will be garbage collected. If this object is managed by a
                                            controller, then an entry in this list will point to this controller, with the
                                            controller field set to true. There cannot be more than one managing controller.
                                          items:
                                            description: >-
                                              OwnerReference contains enough information to let you identify an owning
                                              object. An owning object must be in the same namespace as the dependent, or be
                                              cluster-scoped, so there is no namespace field.
                                            properties:
                                              apiVersion:
                                                description: API version of the referent.
                                                type: string
                                              blockOwnerDeletion:
                                                description: >-
                                                  If true, AND if the owner has the "foregroundDeletion" finalizer, then the
                                                  owner cannot be deleted from the key-value store until this reference is removed. See
                                                  https://kubernetes.io/docs/concepts/architecture/garbage-collection/#foreground-deletion for how the garbage collector interacts with this field and enforces the foreground deletion. Defaults to false. To set this field, a user needs "delete" permission of the owner, otherwise 422 (Unprocessable Entity) will be returned.
                                                type: boolean
                                              controller:
                                                description: If true, this reference points to the managing controller.
                                                type: boolean
                                              kind:
                                                description: "Kind of the referent. More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds"
                                                type: string
                                              name:
                                                description: "Name of the referent. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names#names"
                                                type: string
                                              uid:
                                                description: "UID of the referent. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names#uids"
                                                type: string
                                            required:
                                            - apiVersion
                                            - kind
                                            - name
                                            - uid
                                            type: object
                                          type: array
                                        resourceVersion:
                                          description: |-
                                            An opaque value that represents the internal version of this object that can be used by clients to determine when objects have changed. May be used for optimistic concurrency, change detection, and the watch operation on a resource or set of resources. Clients must treat these values as opaque and passed unmodified back to the server. They may only be valid for a particular resource or set of resources.

                                            Populated by the system. Read-only. Value must be treated as opaque by clients and . More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#concurrency-control-and-consistency
                                          type: string
                                        selfLink:
                                          description: "Deprecated: selfLink is a legacy read-only field that is no longer populated by the system."
                                          type: string
                                        uid:
                                          description: |-
                                            UID is the unique in time and space value for this object. It is typically generated by the server on successful creation of a resource and is not allowed to change on PUT operations.

                                            Populated by the system. Read-only. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names#uids
                                          type: string
                                      type: object
                                    spec:
                                      description: >-
                                        The specification for the PersistentVolumeClaim. The entire content is copied
                                        unchanged into the PVC that gets created from this template. The same fields as in
                                        a PersistentVolumeClaim are also valid here.
                                      properties:
                                        accessModes:
                                          description: "accessModes contains the desired access modes the volume should have. More info: https://kubernetes.io/docs/concepts/storage/persistent-volumes#access-modes-1"
                                          items:
                                            type: string
                                          type: array
                                        dataSource:
                                          description: "dataSource field can be used to specify either: * An existing VolumeSnapshot object (snapshot.storage.k8s.io/VolumeSnapshot) * An existing PVC (PersistentVolumeClaim) If the provisioner or an external controller can support the specified data source, it will create a new volume based on the contents of the specified data source. When the AnyVolumeDataSource feature gate is enabled, dataSource contents will be copied to dataSourceRef, and dataSourceRef contents will be copied to dataSource when dataSourceRef.namespace is not specified. If the namespace is specified, then dataSourceRef will not be copied to dataSource."
                                          properties:
                                            apiGroup:
                                              description: >-
                                                APIGroup is the group for the resource being referenced. If APIGroup is not
                                                specified, the specified Kind must be in the core API group. For any other
                                                third-party types, APIGroup is required.
                                              type: string
                                            kind:
                                              description: Kind is the type of resource being referenced
                                              type: string
                                            name:
                                              description: Name is the name of resource being referenced
                                              type: string
                                          required:
                                          - kind
                                          - name
                                          type: object
                                        dataSourceRef:
                                          description: |-
                                            dataSourceRef specifies the object from which to populate the volume with data, if a non-empty volume is desired. This may be any object from a non-empty API group (non core object) or a PersistentVolumeClaim object. When this field is specified, volume binding will only succeed if the type of the specified object matches some installed volume populator or dynamic provisioner. This field will replace the functionality of the dataSource field and as such if both fields are non-empty, they must have the same value. For backwards compatibility, when namespace isn't specified in dataSourceRef, both fields (dataSource and dataSourceRef) will be set to the same value automatically if one of them is empty and the other is non-empty. When namespace is specified in dataSourceRef, dataSource isn't set to the same value and must be empty. There are three important differences between dataSource and dataSourceRef: * While dataSource only allows two specific types of objects, dataSourceRef
                                              allows any non-core object, as well as PersistentVolumeClaim objects.
                                            * While dataSource ignores disallowed values (dropping them), dataSourceRef
                                              preserves all values, and generates an error if a disallowed value is
                                              specified.
                                            * While dataSource only allows local objects, dataSourceRef allows objects
                                              in any namespaces.
                                            (Beta) Using this field requires the AnyVolumeDataSource feature gate to be enabled. (Alpha) Using the namespace field of dataSourceRef requires the CrossNamespaceVolumeDataSource feature gate to be enabled.
                                          properties:
                                            apiGroup:
                                              description: >-
                                                APIGroup is the group for the resource being referenced. If APIGroup is not
                                                specified, the specified Kind must be in the core API group. For any other
                                                third-party types, APIGroup is required.
                                              type: string
                                            kind:
                                              description: Kind is the type of resource being referenced
                                              type: string
                                            name:
                                              description: Name is the name of resource being referenced
                                              type: string
                                            namespace:
                                              description: >-
                                                Namespace is the namespace of resource being referenced Note that when a
                                                namespace is specified, a gateway.networking.k8s.io/ReferenceGrant object is required
                                                in the referent namespace to allow that namespace's owner to accept the reference.
                                                See the ReferenceGrant documentation for details. (Alpha) This field requires
                                                the CrossNamespaceVolumeDataSource feature gate to be enabled.
                                              type: string
                                          required:
                                          - kind
                                          - name
                                          type: object
                                        resources:
                                          description: "resources represents the minimum resources the volume should have. If RecoverVolumeExpansionFailure feature is enabled users are allowed to specify resource requirements that are lower than previous value but must still be higher than capacity recorded in the status field of the claim. More info: https://kubernetes.io/docs/concepts/storage/persistent-volumes#resources"
                                          properties:
                                            limits:
                                              additionalProperties:
                                                description: |-
                                                  Quantity is a fixed-point representation of a number. It provides convenient marshaling/unmarshaling in JSON and YAML, in addition to String() and AsInt64() accessors.

                                                  The serialization format is:

                                                  ``` <quantity>        ::= <signedNumber><suffix>

                                                  	(Note that <suffix> may be empty, from the "" case in <decimalSI>.)

                                                  <digit>           ::= 0 | 1 | ... | 9 <digits>          ::= <digit> | <digit><digits> <number>          ::= <digits> | <digits>.<digits> | <digits>. | .<digits> <sign>            ::= "+" | "-" <signedNumber>    ::= <number> | <sign><number> <suffix>          ::= <binarySI> | <decimalExponent> | <decimalSI> <binarySI>        ::= Ki | Mi | Gi | Ti | Pi | Ei

                                                  	(International System of units; See: http://physics.nist.gov/cuu/Units/binary.html)

                                                  <decimalSI>       ::= m | "" | k | M | G | T | P | E

                                                  	(Note that 1024 = 1Ki but 1000 = 1k; I didn't choose the capitalization.)

                                                  <decimalExponent> ::= "e" <signedNumber> | "E" <signedNumber> ```

                                                  No matter which of the three exponent forms is used, no quantity may represent a number greater than 2^63-1 in magnitude, nor may it have more than 3 decimal places. Numbers larger or more precise will be capped or rounded up. (E.g.: 0.1m will rounded up to 1m.) This may be extended in the future if we require larger or smaller quantities.

                                                  When a Quantity is parsed from a string, it will remember the type of suffix it had, and will use the same type again when it is serialized.

                                                  Before serializing, Quantity will be put in "canonical form". This means that Exponent/suffix will be adjusted up or down (with a corresponding increase or decrease in Mantissa) such that:

                                                  - No precision is lost - No fractional digits will be emitted - The exponent (or suffix) is as large as possible.

                                                  The sign will be omitted unless the number is negative.

                                                  Examples:

                                                  - 1.5 will be serialized as "1500m" - 1.5Gi will be serialized as "1536Mi"

                                                  Note that the quantity will NEVER be internally represented by a floating point number. That is the whole point of this exercise.

                                                  Non-canonical values will still parse as long as they are well formed, but will be re-emitted in their canonical form. (So always use canonical form, or don't diff.)

                                                  This format is intended to make it difficult to use these numbers without writing some sort of special handling code in the hopes that that will cause implementors to also use a fixed point implementation.
                                                x-kubernetes-int-or-string: true
                                              description: "Limits describes the maximum amount of compute resources allowed. More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/"
                                              type: object
                                            requests:
                                              additionalProperties:
                                                description: |-
                                                  Quantity is a fixed-point representation of a number. It provides convenient marshaling/unmarshaling in JSON and YAML, in addition to String() and AsInt64() accessors.

                                                  The serialization format is:

                                                  ``` <quantity>        ::= <signedNumber><suffix>

                                                  	(Note that <suffix> may be empty, from the "" case in <decimalSI>.)

                                                  <digit>           ::= 0 | 1 | ... | 9 <digits>          ::= <digit> | <digit><digits> <number>          ::= <digits> | <digits>.<digits> | <digits>. | .<digits> <sign>            ::= "+" | "-" <signedNumber>    ::= <number> | <sign><number> <suffix>          ::= <binarySI> | <decimalExponent> | <decimalSI> <binarySI>        ::= Ki | Mi | Gi | Ti | Pi | Ei

                                                  	(International System of units; See: http://physics.nist.gov/cuu/Units/binary.html)

                                                  <decimalSI>       ::= m | "" | k | M | G | T | P | E

                                                  	(Note that 1024 = 1Ki but 1000 = 1k; I didn't choose the capitalization.)

                                                  <decimalExponent> ::= "e" <signedNumber> | "E" <signedNumber> ```

                                                  No matter which of the three exponent forms is used, no quantity may represent a number greater than 2^63-1 in magnitude, nor may it have more than 3 decimal places. Numbers larger or more precise will be capped or rounded up. (E.g.: 0.1m will rounded up to 1m.) This may be extended in the future if we require larger or smaller quantities.

                                                  When a Quantity is parsed from a string, it will remember the type of suffix it had, and will use the same type again when it is serialized.

                                                  Before serializing, Quantity will be put in "canonical form". This means that Exponent/suffix will be adjusted up or down (with a corresponding increase or decrease in Mantissa) such that:

                                                  - No precision is lost - No fractional digits will be emitted - The exponent (or suffix) is as large as possible.

                                                  The sign will be omitted unless the number is negative.

                                                  Examples:

                                                  - 1.5 will be serialized as "1500m" - 1.5Gi will be serialized as "1536Mi"

                                                  Note that the quantity will NEVER be internally represented by a floating point number. That is the whole point of this exercise.

                                                  Non-canonical values will still parse as long as they are well formed, but will be re-emitted in their canonical form. (So always use canonical form, or don't diff.)

                                                  This format is intended to make it difficult to use these numbers without writing some sort of special handling code in the hopes that that will cause implementors to also use a fixed point implementation.
                                                x-kubernetes-int-or-string: true
                                              description: "Requests describes the minimum amount of compute resources required. If Requests is omitted for a container, it defaults to Limits if that is explicitly specified, otherwise to an implementation-defined value. Requests cannot exceed Limits. More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/"
                                              type: object
                                          type: object
                                        selector:
                                          description: selector is a label query over volumes to consider for binding.
                                          properties:
                                            matchExpressions:
                                              description: >-
                                                matchExpressions is a list of label selector requirements. The requirements are
                                                ANDed.
                                              items:
                                                description: >-
                                                  A label selector requirement is a selector that contains values, a key, and an
                                                  operator that relates the key and values.
                                                properties:
                                                  key:
                                                    description: key is the label key that the selector applies to.
                                                    type: string
                                                  operator:
                                                    description: >-
                                                      operator represents a key's relationship to a set of values. Valid operators
                                                      are In, NotIn, Exists and DoesNotExist.
                                                    type: string
                                                  values:
                                                    description: >-
                                                      values is an array of string values. If the operator is In or NotIn, the values
                                                      array must be non-empty. If the operator is Exists or DoesNotExist, the values
                                                      array must be empty. This array is replaced during a strategic merge patch.
                                                    items:
                                                      type: string
                                                    type: array
                                                required:
                                                - key
                                                - operator
                                                type: object
                                              type: array
                                            matchLabels:
                                              additionalProperties:
                                                type: string
                                              description: >-
                                                matchLabels is a map of {key,value} pairs. A single {key,value} in the
                                                matchLabels map is equivalent to an element of matchExpressions, whose key field is
                                                "key", the operator is "In", and the values array contains only "value". The
                                                requirements are ANDed.
                                              type: object
                                          type: object
                                        storageClassName:
                                          description: "storageClassName is the name of the StorageClass required by the claim. More info: https://kubernetes.io/docs/concepts/storage/persistent-volumes#class-1"
                                          type: string
                                        volumeAttributesClassName:
                                          description: "volumeAttributesClassName may be used to set the VolumeAttributesClass used by this claim. If specified, the CSI driver will create or update the volume with the attributes defined in the corresponding VolumeAttributesClass. This has a different purpose than storageClassName, it can be changed after the claim is created. An empty string value means that no VolumeAttributesClass will be applied to the claim but it's not allowed to reset this field to empty string once it is set. If unspecified and the PersistentVolumeClaim is unbound, the default VolumeAttributesClass will be set by the persistentvolume controller if it exists. If the resource referred to by volumeAttributesClass does not exist, this PersistentVolumeClaim will be set to a Pending state, as reflected by the modifyVolumeStatus field, until such as a resource exists. More info: https://kubernetes.io/docs/concepts/storage/volume-attributes-classes/ (Beta) Using this field requires the VolumeAttributesClass feature gate to be enabled (off by default)."
                                          type: string
                                        volumeMode:
                                          description: >-
                                            volumeMode defines what type of volume is required by the claim. Value of
                                            Filesystem is implied when not included in claim spec.
                                          type: string
                                        volumeName:
                                          description: volumeName is the binding reference to the PersistentVolume backing this claim.
                                          type: string
                                      type: object
                                  required:
                                  - spec
                                  type: object
                              type: object
                            fc:
                              description: >-
                                fc represents a Fibre Channel resource that is attached to a kubelet's host
                                machine and then exposed to the pod.
                              properties:
                                fsType:
                                  description: >-
                                    fsType is the filesystem type to mount. Must be a filesystem type supported by
                                    the host operating system. Ex. "ext4", "xfs", "ntfs". Implicitly inferred to be
                                    "ext4" if unspecified.
                                  type: string
                                lun:
                                  description: "lun is Optional: FC target lun number"
                                  format: int32
                                  type: integer
                                readOnly:
                                  description: "readOnly is Optional: Defaults to false (read/write). ReadOnly here will force the ReadOnly setting in VolumeMounts."
                                  type: boolean
                                targetWWNs:
                                  description: "targetWWNs is Optional: FC target worldwide names (WWNs)"
                                  items:
                                    type: string
                                  type: array
                                wwids:
                                  description: "wwids Optional: FC volume world wide identifiers (wwids) Either wwids or combination of targetWWNs and lun must be set, but not both simultaneously."
                                  items:
                                    type: string
                                  type: array
                              type: object
                            flexVolume:
                              description: "flexVolume represents a generic volume resource that is provisioned/attached using an exec based plugin. Deprecated: FlexVolume is deprecated. Consider using a CSIDriver instead."
                              properties:
                                driver:
                                  description: driver is the name of the driver to use for this volume.
                                  type: string
                                fsType:
                                  description: >-
                                    fsType is the filesystem type to mount. Must be a filesystem type supported by
                                    the host operating system. Ex. "ext4", "xfs", "ntfs". The default filesystem
                                    depends on FlexVolume script.
                                  type: string
                                options:
                                  additionalProperties:
                                    type: string
                                  description: "options is Optional: this field holds extra command options if any."
                                  type: object
                                readOnly:
                                  description: "readOnly is Optional: defaults to false (read/write). ReadOnly here will force the ReadOnly setting in VolumeMounts."
                                  type: boolean
                                secretRef:
                                  description: "secretRef is Optional: secretRef is reference to the secret object containing sensitive information to pass to the plugin scripts. This may be empty if no secret object is specified. If the secret object contains more than one secret, all secrets are passed to the plugin scripts."
                                  properties:
                                    name:
                                      description: "Name of the referent. This field is effectively required, but due to backwards compatibility is allowed to be empty. Instances of this type with an empty value here are almost certainly wrong. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names"
                                      type: string
                                  required:
                                  - name
                                  type: object
                              required:
                              - driver
                              type: object
                            flocker:
                              description: "flocker represents a Flocker volume attached to a kubelet's host machine. This depends on the Flocker control service being running. Deprecated: Flocker is deprecated and the in-tree flocker type is no longer supported."
                              properties:
                                datasetName:
                                  description: >-
                                    datasetName is Name of the dataset stored as metadata -> name on the dataset
                                    for Flocker should be considered as deprecated
                                  type: string
                                datasetUUID:
                                  description: >-
                                    datasetUUID is the UUID of the dataset. This is unique identifier of a Flocker
                                    dataset
                                  type: string
                              type: object
                            gcePersistentDisk:
                              description: "gcePersistentDisk represents a GCE Disk resource that is attached to a kubelet's host machine and then exposed to the pod. Deprecated: GCEPersistentDisk is deprecated. All operations for the in-tree gcePersistentDisk type are redirected to the pd.csi.storage.gke.io CSI driver. More info: https://kubernetes.io/docs/concepts/storage/volumes#gcepersistentdisk"
                              properties:
                                fsType:
                                  description: "fsType is filesystem type of the volume that you want to mount. Tip: Ensure that the filesystem type is supported by the host operating system. Examples: \"ext4\", \"xfs\", \"ntfs\". Implicitly inferred to be \"ext4\" if unspecified. More info: https://kubernetes.io/docs/concepts/storage/volumes#gcepersistentdisk"
                                  type: string
                                partition:
                                  description: "partition is the partition in the volume that you want to mount. If omitted, the default is to mount by volume name. Examples: For volume /dev/sda1, you specify the partition as \"1\". Similarly, the volume partition for /dev/sda is \"0\" (or you can leave the property empty). More info: https://kubernetes.io/docs/concepts/storage/volumes#gcepersistentdisk"
                                  format: int32
                                  type: integer
                                pdName:
                                  description: "pdName is unique name of the PD resource in GCE. Used to identify the disk in GCE. More info: https://kubernetes.io/docs/concepts/storage/volumes#gcepersistentdisk"
                                  type: string
                                readOnly:
                                  description: "readOnly here will force the ReadOnly setting in VolumeMounts. Defaults to false. More info: https://kubernetes.io/docs/concepts/storage/volumes#gcepersistentdisk"
                                  type: boolean
                              required:
                              - pdName
                              type: object
                            gitRepo:
                              description: "gitRepo represents a git repository at a particular revision. Deprecated: GitRepo is deprecated. To provision a container with a git repo, mount an EmptyDir into an InitContainer that clones the repo using git, then mount the EmptyDir into the Pod's container."
                              properties:
                                directory:
                                  description: >-
                                    directory is the target directory name. Must not contain or start with '..'. 
                                    If '.' is supplied, the volume directory will be the git repository.  Otherwise,
                                    if specified, the volume will contain the git repository in the subdirectory with
                                    the given name.
                                  type: string
                                repository:
                                  description: repository is the URL
                                  type: string
                                revision:
                                  description: revision is the commit hash for the specified revision.
                                  type: string
                              required:
                              - repository
                              type: object
                            glusterfs:
                              description: "glusterfs represents a Glusterfs mount on the host that shares a pod's lifetime. Deprecated: Glusterfs is deprecated and the in-tree glusterfs type is no longer supported. More info: https://examples.k8s.io/volumes/glusterfs/README.md"
                              properties:
                                endpoints:
                                  description: "endpoints is the endpoint name that details Glusterfs topology. More info: https://examples.k8s.io/volumes/glusterfs/README.md#create-a-pod"
                                  type: string
                                path:
                                  description: "path is the Glusterfs volume path. More info: https://examples.k8s.io/volumes/glusterfs/README.md#create-a-pod"
                                  type: string
                                readOnly:
                                  description: "readOnly here will force the Glusterfs volume to be mounted with read-only permissions. Defaults to false. More info: https://examples.k8s.io/volumes/glusterfs/README.md#create-a-pod"
                                  type: boolean
                              required:
                              - endpoints
                              - path
                              type: object
                            hostPath:
                              description: "hostPath represents a pre-existing file or directory on the host machine that is directly exposed to the container. This is generally used for system agents or other privileged things that are allowed to see the host machine. Most containers will NOT need this. More info: https://kubernetes.io/docs/concepts/storage/volumes#hostpath"
                              properties:
                                path:
                                  description: "path of the directory on the host. If the path is a symlink, it will follow the link to the real path. More info: https://kubernetes.io/docs/concepts/storage/volumes#hostpath"
                                  type: string
                                type:
                                  description: "type for HostPath Volume Defaults to \"\" More info: https://kubernetes.io/docs/concepts/storage/volumes#hostpath"
                                  type: string
                              required:
                              - path
                              type: object
                            image:
                              description: |-
                                image represents an OCI object (a container image or artifact) pulled and mounted on the kubelet's host machine. The volume is resolved at pod startup depending on which PullPolicy value is provided:

                                - Always: the kubelet always attempts to pull the reference. Container creation will fail If the pull fails. - Never: the kubelet never pulls the reference and only uses a local image or artifact. Container creation will fail if the reference isn't present. - IfNotPresent: the kubelet pulls if the reference isn't already present on disk. Container creation will fail if the reference isn't present and the pull fails.

                                The volume gets re-resolved if the pod gets deleted and recreated, which means that new remote content will become available on pod recreation. A failure to resolve or pull the image during pod startup will block containers from starting and may add significant latency. Failures will be retried using normal volume backoff and will be reported on the pod reason and message. The types of objects that may be mounted by this volume are defined by the container runtime implementation on a host machine and at minimum must include all valid types supported by the container image field. The OCI object gets mounted in a single directory (spec.containers[*].volumeMounts.mountPath) by merging the manifest layers in the same way as for container images. The volume will be mounted read-only (ro) and non-executable files (noexec). Sub path mounts for containers are not supported (spec.containers[*].volumeMounts.subpath) before 1.33. The field spec.securityContext.fsGroupChangePolicy has no effect on this volume type.
                              properties:
                                pullPolicy:
                                  description: "Policy for pulling OCI objects. Possible values are: Always: the kubelet always attempts to pull the reference. Container creation will fail If the pull fails. Never: the kubelet never pulls the reference and only uses a local image or artifact. Container creation will fail if the reference isn't present. IfNotPresent: the kubelet pulls if the reference isn't already present on disk. Container creation will fail if the reference isn't present and the pull fails. Defaults to Always if :latest tag is specified, or IfNotPresent otherwise."
                                  type: string
                                reference:
                                  description: "Required: Image or artifact reference to be used. Behaves in the same way as pod.spec.containers[*].image. Pull secrets will be assembled in the same way as for the container image by looking up node credentials, SA image pull secrets, and pod spec image pull secrets. More info: https://kubernetes.io/docs/concepts/containers/images This field is optional to allow higher level config management to default or override container images in workload controllers like Deployments and StatefulSets."
                                  type: string
                              type: object
                            iscsi:
                              description: "iscsi represents an ISCSI Disk resource that is attached to a kubelet's host machine and then exposed to the pod. More info: https://examples.k8s.io/volumes/iscsi/README.md"
                              properties:
                                chapAuthDiscovery:
                                  description: chapAuthDiscovery defines whether support iSCSI Discovery CHAP authentication
                                  type: boolean
                                chapAuthSession:
                                  description: chapAuthSession defines whether support iSCSI Session CHAP authentication
                                  type: boolean
                                fsType:
                                  description: "fsType is the filesystem type of the volume that you want to mount. Tip: Ensure that the filesystem type is supported by the host operating system. Examples: \"ext4\", \"xfs\", \"ntfs\". Implicitly inferred to be \"ext4\" if unspecified. More info: https://kubernetes.io/docs/concepts/storage/volumes#iscsi"
                                  type: string
                                initiatorName:
                                  description: >-
                                    initiatorName is the custom iSCSI Initiator Name. If initiatorName is specified
                                    with iscsiInterface simultaneously, new iSCSI interface <target portal>:<volume
                                    name> will be created for the connection.
                                  type: string
                                iqn:
                                  description: iqn is the target iSCSI Qualified Name.
                                  type: string
                                iscsiInterface:
                                  description: >-
                                    iscsiInterface is the interface Name that uses an iSCSI transport. Defaults to
                                    'default' (tcp).
                                  type: string
                                lun:
                                  description: lun represents iSCSI Target Lun number.
                                  format: int32
                                  type: integer
                                portals:
                                  description: >-
                                    portals is the iSCSI Target Portal List. The portal is either an IP or
                                    ip_addr:port if the port is other than default (typically TCP ports 860 and 3260).
                                  items:
                                    type: string
                                  type: array
                                readOnly:
                                  description: >-
                                    readOnly here will force the ReadOnly setting in VolumeMounts. Defaults to
                                    false.
                                  type: boolean
                                secretRef:
                                  description: secretRef is the CHAP Secret for iSCSI target and initiator authentication
                                  properties:
                                    name:
                                      description: "Name of the referent. This field is effectively required, but due to backwards compatibility is allowed to be empty. Instances of this type with an empty value here are almost certainly wrong. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names"
                                      type: string
                                  required:
                                  - name
                                  type: object
                                targetPortal:
                                  description: >-
                                    targetPortal is iSCSI Target Portal. The Portal is either an IP or ip_addr:port
                                    if the port is other than default (typically TCP ports 860 and 3260).
                                  type: string
                              required:
                              - iqn
                              - lun
                              - targetPortal
                              type: object
                            name:
                              description: "name of the volume. Must be a DNS_LABEL and unique within the pod. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names"
                              type: string
                            nfs:
                              description: "nfs represents an NFS mount on the host that shares a pod's lifetime More info: https://kubernetes.io/docs/concepts/storage/volumes#nfs"
                              properties:
                                path:
                                  description: "path that is exported by the NFS server. More info: https://kubernetes.io/docs/concepts/storage/volumes#nfs"
                                  type: string
                                readOnly:
                                  description: "readOnly here will force the NFS export to be mounted with read-only permissions. Defaults to false. More info: https://kubernetes.io/docs/concepts/storage/volumes#nfs"
                                  type: boolean
                                server:
                                  description: "server is the hostname or IP address of the NFS server. More info: https://kubernetes.io/docs/concepts/storage/volumes#nfs"
                                  type: string
                              required:
                              - path
                              - server
                              type: object
                            persistentVolumeClaim:
                              description: "persistentVolumeClaimVolumeSource represents a reference to a PersistentVolumeClaim in the same namespace. More info: https://kubernetes.io/docs/concepts/storage/persistent-volumes#persistentvolumeclaims"
                              properties:
                                claimName:
                                  description: "claimName is the name of a PersistentVolumeClaim in the same namespace as the pod using this volume. More info: https://kubernetes.io/docs/concepts/storage/persistent-volumes#persistentvolumeclaims"
                                  type: string
                                readOnly:
                                  description: readOnly Will force the ReadOnly setting in VolumeMounts. Default false.
                                  type: boolean
                              required:
                              - claimName
                              type: object
                            photonPersistentDisk:
                              description: "photonPersistentDisk represents a PhotonController persistent disk attached and mounted on kubelets host machine. Deprecated: PhotonPersistentDisk is deprecated and the in-tree photonPersistentDisk type is no longer supported."
                              properties:
                                fsType:
                                  description: >-
                                    fsType is the filesystem type to mount. Must be a filesystem type supported by
                                    the host operating system. Ex. "ext4", "xfs", "ntfs". Implicitly inferred to be
                                    "ext4" if unspecified.
                                  type: string
                                pdID:
                                  description: pdID is the ID that identifies Photon Controller persistent disk
                                  type: string
                              required:
                              - pdID
                              type: object
                            portworxVolume:
                              description: "portworxVolume represents a portworx volume attached and mounted on kubelets host machine. Deprecated: PortworxVolume is deprecated. All operations for the in-tree portworxVolume type are redirected to the pxd.portworx.com CSI driver when the CSIMigrationPortworx feature-gate is on."
                              properties:
                                fsType:
                                  description: >-
                                    fSType represents the filesystem type to mount Must be a filesystem type
                                    supported by the host operating system. Ex. "ext4", "xfs". Implicitly inferred to be
                                    "ext4" if unspecified.
                                  type: string
                                readOnly:
                                  description: >-
                                    readOnly defaults to false (read/write). ReadOnly here will force the ReadOnly
                                    setting in VolumeMounts.
                                  type: boolean
                                volumeID:
                                  description: volumeID uniquely identifies a Portworx volume
                                  type: string
                              required:
                              - volumeID
                              type: object
                            projected:
                              description: projected items for all in one resources secrets, configmaps, and downward API
                              properties:
                                defaultMode:
                                  description: >-
                                    defaultMode are the mode bits used to set permissions on created files by
                                    default. Must be an octal value between 0000 and 0777 or a decimal value between 0 and
                                    511. YAML accepts both octal and decimal values, JSON requires decimal values
                                    for mode bits. Directories within the path are not affected by this setting. This
                                    might be in conflict with other options that affect the file mode, like fsGroup,
                                    and the result can be other mode bits set.
                                  format: int32
                                  type: integer
                                sources:
                                  description: >-
                                    sources is the list of volume projections. Each entry in this list handles one
                                    source.
                                  items:
                                    description: >-
                                      Projection that may be projected along with other supported volume types.
                                      Exactly one of these fields must be set.
                                    properties:
                                      clusterTrustBundle:
                                        description: |-
                                          ClusterTrustBundle allows a pod to access the `.spec.trustBundle` field of ClusterTrustBundle objects in an auto-updating file.

                                          Alpha, gated by the ClusterTrustBundleProjection feature gate.

                                          ClusterTrustBundle objects can either be selected by name, or by the combination of signer name and a label selector.

                                          Kubelet performs aggressive normalization of the PEM contents written into the pod filesystem.  Esoteric PEM features such as inter-block comments and block headers are stripped.  Certificates are deduplicated. The ordering of certificates within the file is arbitrary, and Kubelet may change the order over time.
                                        properties:
                                          labelSelector:
                                            description: >-
                                              Select all ClusterTrustBundles that match this label selector.  Only has effect
                                              if signerName is set.  Mutually-exclusive with name.  If unset, interpreted as
                                              "match nothing".  If set but empty, interpreted as "match everything".
                                            properties:
                                              matchExpressions:
                                                description: >-
                                                  matchExpressions is a list of label selector requirements. The requirements are
                                                  ANDed.
                                                items:
                                                  description: >-
                                                    A label selector requirement is a selector that contains values, a key, and an
                                                    operator that relates the key and values.
                                                  properties:
                                                    key:
                                                      description: key is the label key that the selector applies to.
                                                      type: string
                                                    operator:
                                                      description: >-
                                                        operator represents a key's relationship to a set of values. Valid operators
                                                        are In, NotIn, Exists and DoesNotExist.
                                                      type: string
                                                    values:
                                                      description: >-
                                                        values is an array of string values. If the operator is In or NotIn, the values
                                                        array must be non-empty. If the operator is Exists or DoesNotExist, the values
                                                        array must be empty. This array is replaced during a strategic merge patch.
                                                      items:
                                                        type: string
                                                      type: array
                                                  required:
                                                  - key
                                                  - operator
                                                  type: object
                                                type: array
                                              matchLabels:
                                                additionalProperties:
                                                  type: string
                                                description: >-
                                                  matchLabels is a map of {key,value} pairs. A single {key,value} in the
                                                  matchLabels map is equivalent to an element of matchExpressions, whose key field is
                                                  "key", the operator is "In", and the values array contains only "value". The
                                                  requirements are ANDed.
                                                type: object
                                            type: object
                                          name:
                                            description: >-
                                              Select a single ClusterTrustBundle by object name.  Mutually-exclusive with
                                              signerName and labelSelector.
                                            type: string
                                          optional:
                                            description: >-
                                              If true, don't block pod startup if the referenced ClusterTrustBundle(s) aren't
                                              available.  If using name, then the named ClusterTrustBundle is allowed not to
                                              exist.  If using signerName, then the combination of signerName and labelSelector
                                              is allowed to match zero ClusterTrustBundles.
                                            type: boolean
                                          path:
                                            description: Relative path from the volume root to write the bundle.
                                            type: string
                                          signerName:
                                            description: >-
                                              Select all ClusterTrustBundles that match this signer name. Mutually-exclusive
                                              with name.  The contents of all selected ClusterTrustBundles will be unified and
                                              deduplicated.
                                            type: string
                                        required:
                                        - path
                                        type: object
                                      configMap:
                                        description: configMap information about the configMap data to project
                                        properties:
                                          items:
                                            description: >-
                                              items if unspecified, each key-value pair in the Data field of the referenced
                                              ConfigMap will be projected into the volume as a file whose name is the key and
                                              content is the value. If specified, the listed keys will be projected into the
                                              specified paths, and unlisted keys will not be present. If a key is specified which
                                              is not present in the ConfigMap, the volume setup will error unless it is marked
                                              optional. Paths must be relative and may not contain the '..' path or start with
                                              '..'.
                                            items:
                                              description: Maps a string key to a path within a volume.
                                              properties:
                                                key:
                                                  description: key is the key to project.
                                                  type: string
                                                mode:
                                                  description: "mode is Optional: mode bits used to set permissions on this file. Must be an octal value between 0000 and 0777 or a decimal value between 0 and 511. YAML accepts both octal and decimal values, JSON requires decimal values for mode bits. If not specified, the volume defaultMode will be used. This might be in conflict with other options that affect the file mode, like fsGroup, and the result can be other mode bits set."
                                                  format: int32
                                                  type: integer
                                                path:
                                                  description: >-
                                                    path is the relative path of the file to map the key to. May not be an absolute
                                                    path. May not contain the path element '..'. May not start with the string '..'.
                                                  type: string
                                              required:
                                              - key
                                              - path
                                              type: object
                                            type: array
                                          name:
                                            description: "Name of the referent. This field is effectively required, but due to backwards compatibility is allowed to be empty. Instances of this type with an empty value here are almost certainly wrong. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names"
                                            type: string
                                          optional:
                                            description: optional specify whether the ConfigMap or its keys must be defined
                                            type: boolean
                                        required:
                                        - name
                                        type: object
                                      downwardAPI:
                                        description: downwardAPI information about the downwardAPI data to project
                                        properties:
                                          items:
                                            description: Items is a list of DownwardAPIVolume file
                                            items:
                                              description: >-
                                                DownwardAPIVolumeFile represents information to create the file containing the
                                                pod field
                                              properties:
                                                fieldRef:
                                                  description: "Required: Selects a field of the pod: only annotations, labels, name, namespace and uid are supported."
                                                  properties:
                                                    apiVersion:
                                                      description: Version of the schema the FieldPath is written in terms of, defaults to "v1".
                                                      type: string
                                                    fieldPath:
                                                      description: Path of the field to select in the specified API version.
                                                      type: string
                                                  required:
                                                  - fieldPath
                                                  type: object
                                                mode:
                                                  description: "Optional: mode bits used to set permissions on this file, must be an octal value between 0000 and 0777 or a decimal value between 0 and 511. YAML accepts both octal and decimal values, JSON requires decimal values for mode bits. If not specified, the volume defaultMode will be used. This might be in conflict with other options that affect the file mode, like fsGroup, and the result can be other mode bits set."
                                                  format: int32
                                                  type: integer
                                                path:
                                                  description: "Required: Path is  the relative path name of the file to be created. Must not be absolute or contain the '..' path. Must be utf-8 encoded. The first item of the relative path must not start with '..'"
                                                  type: string
                                                resourceFieldRef:
                                                  description: "Selects a resource of the container: only resources limits and requests (limits.cpu, limits.memory, requests.cpu and requests.memory) are currently supported."
                                                  properties:
                                                    containerName:
                                                      description: "Container name: required for volumes, optional for env vars"
                                                      type: string
                                                    divisor:
                                                      description: Specifies the output format of the exposed resources, defaults to "1"
                                                      x-kubernetes-int-or-string: true
                                                    resource:
                                                      description: "Required: resource to select"
                                                      type: string
                                                  required:
                                                  - resource
                                                  type: object
                                              required:
                                              - path
                                              type: object
                                            type: array
                                        type: object
                                      secret:
                                        description: secret information about the secret data to project
                                        properties:
                                          items:
                                            description: >-
                                              items if unspecified, each key-value pair in the Data field of the referenced
                                              Secret will be projected into the volume as a file whose name is the key and
                                              content is the value. If specified, the listed keys will be projected into the
                                              specified paths, and unlisted keys will not be present. If a key is specified which is
                                              not present in the Secret, the volume setup will error unless it is marked
                                              optional. Paths must be relative and may not contain the '..' path or start with '..'.
                                            items:
                                              description: Maps a string key to a path within a volume.
                                              properties:
                                                key:
                                                  description: key is the key to project.
                                                  type: string
                                                mode:
                                                  description: "mode is Optional: mode bits used to set permissions on this file. Must be an octal value between 0000 and 0777 or a decimal value between 0 and 511. YAML accepts both octal and decimal values, JSON requires decimal values for mode bits. If not specified, the volume defaultMode will be used. This might be in conflict with other options that affect the file mode, like fsGroup, and the result can be other mode bits set."
                                                  format: int32
                                                  type: integer
                                                path:
                                                  description: >-
                                                    path is the relative path of the file to map the key to. May not be an absolute
                                                    path. May not contain the path element '..'. May not start with the string '..'.
                                                  type: string
                                              required:
                                              - key
                                              - path
                                              type: object
                                            type: array
                                          name:
                                            description: "Name of the referent. This field is effectively required, but due to backwards compatibility is allowed to be empty. Instances of this type with an empty value here are almost certainly wrong. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names"
                                            type: string
                                          optional:
                                            description: optional field specify whether the Secret or its key must be defined
                                            type: boolean
                                        required:
                                        - name
                                        type: object
                                      serviceAccountToken:
                                        description: serviceAccountToken is information about the serviceAccountToken data to project
                                        properties:
                                          audience:
                                            description: >-
                                              audience is the intended audience of the token. A recipient of a token must
                                              identify itself with an identifier specified in the audience of the token, and
                                              otherwise should reject the token. The audience defaults to the identifier of the
                                              apiserver.
                                            type: string
                                          expirationSeconds:
                                            description: >-
                                              expirationSeconds is the requested duration of validity of the service account
                                              token. As the token approaches expiration, the kubelet volume plugin will
                                              proactively rotate the service account token. The kubelet will start trying to rotate
                                              the token if the token is older than 80 percent of its time to live or if the token
                                              is older than 24 hours.Defaults to 1 hour and must be at least 10 minutes.
                                            format: int64
                                            type: integer
                                          path:
                                            description: >-
                                              path is the path relative to the mount point of the file to project the token
                                              into.
                                            type: string
                                        required:
                                        - path
                                        type: object
                                    type: object
                                  type: array
                              type: object
                            quobyte:
                              description: "quobyte represents a Quobyte mount on the host that shares a pod's lifetime. Deprecated: Quobyte is deprecated and the in-tree quobyte type is no longer supported."
                              properties:
                                group:
                                  description: group to map volume access to Default is no group
                                  type: string
                                readOnly:
                                  description: >-
                                    readOnly here will force the Quobyte volume to be mounted with read-only
                                    permissions. Defaults to false.
                                  type: boolean
                                registry:
                                  description: >-
                                    registry represents a single or multiple Quobyte Registry services specified as
                                    a string as host:port pair (multiple entries are separated with commas) which
                                    acts as the central registry for volumes
                                  type: string
                                tenant:
                                  description: >-
                                    tenant owning the given Quobyte volume in the Backend Used with dynamically
                                    provisioned Quobyte volumes, value is set by the plugin
                                  type: string
                                user:
                                  description: user to map volume access to Defaults to serivceaccount user
                                  type: string
                                volume:
                                  description: volume is a string that references an already created Quobyte volume by name.
                                  type: string
                              required:
                              - registry
                              - volume
                              type: object
                            rbd:
                              description: "rbd represents a Rados Block Device mount on the host that shares a pod's lifetime. Deprecated: RBD is deprecated and the in-tree rbd type is no longer supported. More info: https://examples.k8s.io/volumes/rbd/README.md"
                              properties:
                                fsType:
                                  description: "fsType is the filesystem type of the volume that you want to mount. Tip: Ensure that the filesystem type is supported by the host operating system. Examples: \"ext4\", \"xfs\", \"ntfs\". Implicitly inferred to be \"ext4\" if unspecified. More info: https://kubernetes.io/docs/concepts/storage/volumes#rbd"
                                  type: string
                                image:
                                  description: "image is the rados image name. More info: https://examples.k8s.io/volumes/rbd/README.md#how-to-use-it"
                                  type: string
                                keyring:
                                  description: "keyring is the path to key ring for RBDUser. Default is /etc/ceph/keyring. More info: https://examples.k8s.io/volumes/rbd/README.md#how-to-use-it"
                                  type: string
                                monitors:
                                  description: "monitors is a collection of Ceph monitors. More info: https://examples.k8s.io/volumes/rbd/README.md#how-to-use-it"
                                  items:
                                    type: string
                                  type: array
                                pool:
                                  description: "pool is the rados pool name. Default is rbd. More info: https://examples.k8s.io/volumes/rbd/README.md#how-to-use-it"
                                  type: string
                                readOnly:
                                  description: "readOnly here will force the ReadOnly setting in VolumeMounts. Defaults to false. More info: https://examples.k8s.io/volumes/rbd/README.md#how-to-use-it"
                                  type: boolean
                                secretRef:
                                  description: "secretRef is name of the authentication secret for RBDUser. If provided overrides keyring. Default is nil. More info: https://examples.k8s.io/volumes/rbd/README.md#how-to-use-it"
                                  properties:
                                    name:
                                      description: "Name of the referent. This field is effectively required, but due to backwards compatibility is allowed to be empty. Instances of this type with an empty value here are almost certainly wrong. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names"
                                      type: string
                                  required:
                                  - name
                                  type: object
                                user:
                                  description: "user is the rados user name. Default is admin. More info: https://examples.k8s.io/volumes/rbd/README.md#how-to-use-it"
                                  type: string
                              required:
                              - image
                              - monitors
                              type: object
                            scaleIO:
                              description: "scaleIO represents a ScaleIO persistent volume attached and mounted on Kubernetes nodes. Deprecated: ScaleIO is deprecated and the in-tree scaleIO type is no longer supported."
                              properties:
                                fsType:
                                  description: >-
                                    fsType is the filesystem type to mount. Must be a filesystem type supported by
                                    the host operating system. Ex. "ext4", "xfs", "ntfs". Default is "xfs".
                                  type: string
                                gateway:
                                  description: gateway is the host address of the ScaleIO API Gateway.
                                  type: string
                                protectionDomain:
                                  description: >-
                                    protectionDomain is the name of the ScaleIO Protection Domain for the
                                    configured storage.
                                  type: string
                                readOnly:
                                  description: >-
                                    readOnly Defaults to false (read/write). ReadOnly here will force the ReadOnly
                                    setting in VolumeMounts.
                                  type: boolean
                                secretRef:
                                  description: >-
                                    secretRef references to the secret for ScaleIO user and other sensitive
                                    information. If this is not provided, Login operation will fail.
                                  properties:
                                    name:
                                      description: "Name of the referent. This field is effectively required, but due to backwards compatibility is allowed to be empty. Instances of this type with an empty value here are almost certainly wrong. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names"
                                      type: string
                                  required:
                                  - name
                                  type: object
                                sslEnabled:
                                  description: sslEnabled Flag enable/disable SSL communication with Gateway, default false
                                  type: boolean
                                storageMode:
                                  description: >-
                                    storageMode indicates whether the storage for a volume should be
                                    ThickProvisioned or ThinProvisioned. Default is ThinProvisioned.
                                  type: string
                                storagePool:
                                  description: storagePool is the ScaleIO Storage Pool associated with the protection domain.
                                  type: string
                                system:
                                  description: system is the name of the storage system as configured in ScaleIO.
                                  type: string
                                volumeName:
                                  description: >-
                                    volumeName is the name of a volume already created in the ScaleIO system that
                                    is associated with this volume source.
                                  type: string
                              required:
                              - gateway
                              - secretRef
                              - system
                              type: object
                            secret:
                              description: "secret represents a secret that should populate this volume. More info: https://kubernetes.io/docs/concepts/storage/volumes#secret"
                              properties:
                                defaultMode:
                                  description: "defaultMode is Optional: mode bits used to set permissions on created files by default. Must be an octal value between 0000 and 0777 or a decimal value between 0 and 511. YAML accepts both octal and decimal values, JSON requires decimal values for mode bits. Defaults to 0644. Directories within the path are not affected by this setting. This might be in conflict with other options that affect the file mode, like fsGroup, and the result can be other mode bits set."
                                  format: int32
                                  type: integer
                                items:
                                  description: >-
                                    items If unspecified, each key-value pair in the Data field of the referenced
                                    Secret will be projected into the volume as a file whose name is the key and
                                    content is the value. If specified, the listed keys will be projected into the
                                    specified paths, and unlisted keys will not be present. If a key is specified which is
                                    not present in the Secret, the volume setup will error unless it is marked
                                    optional. Paths must be relative and may not contain the '..' path or start with '..'.
                                  items:
                                    description: Maps a string key to a path within a volume.
                                    properties:
                                      key:
                                        description: key is the key to project.
                                        type: string
                                      mode:
                                        description: "mode is Optional: mode bits used to set permissions on this file. Must be an octal value between 0000 and 0777 or a decimal value between 0 and 511. YAML accepts both octal and decimal values, JSON requires decimal values for mode bits. If not specified, the volume defaultMode will be used. This might be in conflict with other options that affect the file mode, like fsGroup, and the result can be other mode bits set."
                                        format: int32
                                        type: integer
                                      path:
                                        description: >-
                                          path is the relative path of the file to map the key to. May not be an absolute
                                          path. May not contain the path element '..'. May not start with the string '..'.
                                        type: string
                                    required:
                                    - key
                                    - path
                                    type: object
                                  type: array
                                optional:
                                  description: optional field specify whether the Secret or its keys must be defined
                                  type: boolean
                                secretName:
                                  description: "secretName is the name of the secret in the pod's namespace to use. More info: https://kubernetes.io/docs/concepts/storage/volumes#secret"
                                  type: string
                              type: object
                            storageos:
                              description: "storageOS represents a StorageOS volume attached and mounted on Kubernetes nodes. Deprecated: StorageOS is deprecated and the in-tree storageos type is no longer supported."
                              properties:
                                fsType:
                                  description: >-
                                    fsType is the filesystem type to mount. Must be a filesystem type supported by
                                    the host operating system. Ex. "ext4", "xfs", "ntfs". Implicitly inferred to be
                                    "ext4" if unspecified.
                                  type: string
                                readOnly:
                                  description: >-
                                    readOnly defaults to false (read/write). ReadOnly here will force the ReadOnly
                                    setting in VolumeMounts.
                                  type: boolean
                                secretRef:
                                  description: >-
                                    secretRef specifies the secret to use for obtaining the StorageOS API
                                    credentials.  If not specified, default values will be attempted.
                                  properties:
                                    name:
                                      description: "Name of the referent. This field is effectively required, but due to backwards compatibility is allowed to be empty. Instances of this type with an empty value here are almost certainly wrong. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names"
                                      type: string
                                  required:
                                  - name
                                  type: object
                                volumeName:
                                  description: >-
                                    volumeName is the human-readable name of the StorageOS volume.  Volume names
                                    are only unique within a namespace.
                                  type: string
                                volumeNamespace:
                                  description: >-
                                    volumeNamespace specifies the scope of the volume within StorageOS.  If no
                                    namespace is specified then the Pod's namespace will be used.  This allows the
                                    Kubernetes name scoping to be mirrored within StorageOS for tighter integration. Set
                                    VolumeName to any name to override the default behaviour. Set to "default" if you
                                    are not using namespaces within StorageOS. Namespaces that do not pre-exist within
                                    StorageOS will be created.
                                  type: string
                              type: object
                            vsphereVolume:
                              description: "vsphereVolume represents a vSphere volume attached and mounted on kubelets host machine. Deprecated: VsphereVolume is deprecated. All operations for the in-tree vsphereVolume type are redirected to the csi.vsphere.vmware.com CSI driver."
                              properties:
                                fsType:
                                  description: >-
                                    fsType is filesystem type to mount. Must be a filesystem type supported by the
                                    host operating system. Ex. "ext4", "xfs", "ntfs". Implicitly inferred to be
                                    "ext4" if unspecified.
                                  type: string
                                storagePolicyID:
                                  description: >-
                                    storagePolicyID is the storage Policy Based Management (SPBM) profile ID
                                    associated with the StoragePolicyName.
                                  type: string
                                storagePolicyName:
                                  description: storagePolicyName is the storage Policy Based Management (SPBM) profile name.
                                  type: string
                                volumePath:
                                  description: volumePath is the path that identifies vSphere volume vmdk
                                  type: string
                              required:
                              - volumePath
                              type: object
                          required:
                          - name
                          type: object
                        type: array
                      workers:
                        default: {}
                        description: The worker pods.
                        properties:
                          maxReplicas:
                            description: |-
                              The job grows from `replicas` up to this many while tasks wait, and shrinks again. A job
                              that Kueue admits stays at `replicas`.
                            format: uint32
                            maximum: 10000.0
                            minimum: 1.0
                            type: integer
                          podTemplate:
                            description: Merged over the pod that the operator makes. Its container is called `worker`.
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          replicas:
                            default: 3
                            description: How many. Default 3. It may change while the job runs, also by `kubectl scale`.
                            format: uint32
                            maximum: 10000.0
                            minimum: 1.0
                            type: integer
                          resources:
                            description: |-
                              As in a container. The default requests 500m of CPU and 512Mi of memory. Tasks plan for the
                              memory limit, or else for the request.
                            properties:
                              claims:
                                description: |-
                                  Claims lists the names of resources, defined in spec.resourceClaims, that are used by this container.

                                  This is an alpha field and requires enabling the DynamicResourceAllocation feature gate.

                                  This field is immutable. It can only be set for containers.
                                items:
                                  description: ResourceClaim references one entry in PodSpec.ResourceClaims.
                                  properties:
                                    name:
                                      description: >-
                                        Name must match the name of one entry in pod.spec.resourceClaims of the Pod
                                        where this field is used. It makes that resource available inside a container.
                                      type: string
                                    request:
                                      description: >-
                                        Request is the name chosen for a request in the referenced claim. If empty,
                                        everything from the claim is made available, otherwise only the result of this
                                        request.
                                      type: string
                                  required:
                                  - name
                                  type: object
                                type: array
                              limits:
                                additionalProperties:
                                  description: |-
                                    Quantity is a fixed-point representation of a number. It provides convenient marshaling/unmarshaling in JSON and YAML, in addition to String() and AsInt64() accessors.

                                    The serialization format is:

                                    ``` <quantity>        ::= <signedNumber><suffix>

                                    	(Note that <suffix> may be empty, from the "" case in <decimalSI>.)

                                    <digit>           ::= 0 | 1 | ... | 9 <digits>          ::= <digit> | <digit><digits> <number>          ::= <digits> | <digits>.<digits> | <digits>. | .<digits> <sign>            ::= "+" | "-" <signedNumber>    ::= <number> | <sign><number> <suffix>          ::= <binarySI> | <decimalExponent> | <decimalSI> <binarySI>        ::= Ki | Mi | Gi | Ti | Pi | Ei

                                    	(International System of units; See: http://physics.nist.gov/cuu/Units/binary.html)

                                    <decimalSI>       ::= m | "" | k | M | G | T | P | E

                                    	(Note that 1024 = 1Ki but 1000 = 1k; I didn't choose the capitalization.)

                                    <decimalExponent> ::= "e" <signedNumber> | "E" <signedNumber> ```

                                    No matter which of the three exponent forms is used, no quantity may represent a number greater than 2^63-1 in magnitude, nor may it have more than 3 decimal places. Numbers larger or more precise will be capped or rounded up. (E.g.: 0.1m will rounded up to 1m.) This may be extended in the future if we require larger or smaller quantities.

                                    When a Quantity is parsed from a string, it will remember the type of suffix it had, and will use the same type again when it is serialized.

                                    Before serializing, Quantity will be put in "canonical form". This means that Exponent/suffix will be adjusted up or down (with a corresponding increase or decrease in Mantissa) such that:

                                    - No precision is lost - No fractional digits will be emitted - The exponent (or suffix) is as large as possible.

                                    The sign will be omitted unless the number is negative.

                                    Examples:

                                    - 1.5 will be serialized as "1500m" - 1.5Gi will be serialized as "1536Mi"

                                    Note that the quantity will NEVER be internally represented by a floating point number. That is the whole point of this exercise.

                                    Non-canonical values will still parse as long as they are well formed, but will be re-emitted in their canonical form. (So always use canonical form, or don't diff.)

                                    This format is intended to make it difficult to use these numbers without writing some sort of special handling code in the hopes that that will cause implementors to also use a fixed point implementation.
                                  x-kubernetes-int-or-string: true
                                description: "Limits describes the maximum amount of compute resources allowed. More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/"
                                type: object
                              requests:
                                additionalProperties:
                                  description: |-
                                    Quantity is a fixed-point representation of a number. It provides convenient marshaling/unmarshaling in JSON and YAML, in addition to String() and AsInt64() accessors.

                                    The serialization format is:

                                    ``` <quantity>        ::= <signedNumber><suffix>

                                    	(Note that <suffix> may be empty, from the "" case in <decimalSI>.)

                                    <digit>           ::= 0 | 1 | ... | 9 <digits>          ::= <digit> | <digit><digits> <number>          ::= <digits> | <digits>.<digits> | <digits>. | .<digits> <sign>            ::= "+" | "-" <signedNumber>    ::= <number> | <sign><number> <suffix>          ::= <binarySI> | <decimalExponent> | <decimalSI> <binarySI>        ::= Ki | Mi | Gi | Ti | Pi | Ei

                                    	(International System of units; See: http://physics.nist.gov/cuu/Units/binary.html)

                                    <decimalSI>       ::= m | "" | k | M | G | T | P | E

                                    	(Note that 1024 = 1Ki but 1000 = 1k; I didn't choose the capitalization.)

                                    <decimalExponent> ::= "e" <signedNumber> | "E" <signedNumber> ```

                                    No matter which of the three exponent forms is used, no quantity may represent a number greater than 2^63-1 in magnitude, nor may it have more than 3 decimal places. Numbers larger or more precise will be capped or rounded up. (E.g.: 0.1m will rounded up to 1m.) This may be extended in the future if we require larger or smaller quantities.

                                    When a Quantity is parsed from a string, it will remember the type of suffix it had, and will use the same type again when it is serialized.

                                    Before serializing, Quantity will be put in "canonical form". This means that Exponent/suffix will be adjusted up or down (with a corresponding increase or decrease in Mantissa) such that:

                                    - No precision is lost - No fractional digits will be emitted - The exponent (or suffix) is as large as possible.

                                    The sign will be omitted unless the number is negative.

                                    Examples:

                                    - 1.5 will be serialized as "1500m" - 1.5Gi will be serialized as "1536Mi"

                                    Note that the quantity will NEVER be internally represented by a floating point number. That is the whole point of this exercise.

                                    Non-canonical values will still parse as long as they are well formed, but will be re-emitted in their canonical form. (So always use canonical form, or don't diff.)

                                    This format is intended to make it difficult to use these numbers without writing some sort of special handling code in the hopes that that will cause implementors to also use a fixed point implementation.
                                  x-kubernetes-int-or-string: true
                                description: "Requests describes the minimum amount of compute resources required. If Requests is omitted for a container, it defaults to Limits if that is explicitly specified, otherwise to an implementation-defined value. Requests cannot exceed Limits. More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/"
                                type: object
                            type: object
                          scratchSize:
                            description: |-
                              The size of the emptyDir for map output, such as 50Gi. It is also requested as ephemeral
                              storage.
                            x-kubernetes-int-or-string: true
                          slots:
                            description: Tasks that each runs at a time. The default is its CPU request, rounded up.
                            format: uint32
                            maximum: 1024.0
                            minimum: 1.0
                            type: integer
                        type: object
                        x-kubernetes-validations:
                        - message: maxReplicas must be at least replicas
                          rule: "!has(self.maxReplicas) || self.maxReplicas >= self.replicas"
                    required:
                    - inputs
                    - output
                    type: object
                required:
                - spec
                type: object
              schedule:
                description: Five cron fields, or a name such as @daily.
                type: string
              startingDeadlineSeconds:
                description: A run that cannot start within this time is left out.
                format: uint32
                minimum: 0.0
                type: integer
              successfulJobsHistoryLimit:
                description: How many complete jobs to keep. Default 3.
                format: uint32
                minimum: 0.0
                type: integer
              suspend:
                description: Makes no new jobs. Those that run go on.
                type: boolean
              timeZone:
                description: The IANA time zone of the schedule and of `${scheduledTime}`. Default UTC.
                type: string
            required:
            - jobTemplate
            - schedule
            type: object
          status:
            default:
              observedGeneration: -1
            description: What the schedule has done.
            properties:
              active:
                description: The jobs that have not finished.
                items:
                  description: >-
                    ObjectReference contains enough information to let you inspect or modify the
                    referred object.
                  properties:
                    apiVersion:
                      description: API version of the referent.
                      type: string
                    fieldPath:
                      description: "If referring to a piece of an object instead of an entire object, this string should contain a valid JSON/Go field access statement, such as desiredState.manifest.containers[2]. For example, if the object reference is to a container within a pod, this would take on a value like: \"spec.containers{name}\" (where \"name\" refers to the name of the container that triggered the event) or if no container name is specified \"spec.containers[2]\" (container with index 2 in this pod). This syntax is chosen only to have some well-defined way of referencing a part of an object."
                      type: string
                    kind:
                      description: "Kind of the referent. More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds"
                      type: string
                    name:
                      description: "Name of the referent. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names"
                      type: string
                    namespace:
                      description: "Namespace of the referent. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/namespaces/"
                      type: string
                    resourceVersion:
                      description: "Specific resourceVersion to which this reference is made, if any. More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#concurrency-control-and-consistency"
                      type: string
                    uid:
                      description: "UID of the referent. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#uids"
                      type: string
                  type: object
                type: array
              conditions:
                description: Stalled is true, with the cause, while no job can be made.
                items:
                  description: >-
                    Condition contains details for one aspect of the current state of this API
                    Resource.
                  properties:
                    lastTransitionTime:
                      description: >-
                        lastTransitionTime is the last time the condition transitioned from one status
                        to another. This should be when the underlying condition changed.  If that is not
                        known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: >-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      type: string
                    observedGeneration:
                      description: >-
                        observedGeneration represents the .metadata.generation that the condition was
                        set based upon. For instance, if .metadata.generation is currently 12, but the
                        .status.conditions[x].observedGeneration is 9, the condition is out of date with
                        respect to the current state of the instance.
                      format: int64
                      type: integer
                    reason:
                      description: >-
                        reason contains a programmatic identifier indicating the reason for the
                        condition's last transition. Producers of specific condition types may define expected
                        values and meanings for this field, and whether the values are considered a
                        guaranteed API. The value should be a CamelCase string. This field may not be empty.
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              lastScheduleTime:
                description: The scheduled time of the last job that was made.
                format: date-time
                type: string
              lastSuccessfulTime:
                description: When a job last completed.
                format: date-time
                type: string
              observedGeneration:
                description: The generation of the spec that this status is about.
                format: int64
                type: integer
            type: object
        required:
        - spec
        title: CronMapReduceJob
        type: object
        x-kubernetes-validations:
        - message: the name may have at most 52 characters
          rule: size(self.metadata.name) <= 52
    served: true
    storage: true
    subresources:
      status: {}

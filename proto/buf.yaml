version: v2
lint:
  use:
    - STANDARD
  ignore_only:
    # The Open Inference Protocol fixes the name of its package.
    PACKAGE_VERSION_SUFFIX:
      - inference
breaking:
  use:
    - FILE

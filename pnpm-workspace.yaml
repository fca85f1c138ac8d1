packages:
  - packages/*
  - apps/*
  - examples
engineStrict: true
overrides:
  # Later releases need Node 22.
  knip>strip-json-comments: 5.0.3
ignoredBuiltDependencies:
  - esbuild
  - msgpackr-extract
# npm's hbase client, which the tests drive, would compile this for Kerberos.
ignoredOptionalDependencies:
  - krb5

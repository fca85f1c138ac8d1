# The same families and VERSIONS as in HBase. Scope 1 passes their changes on to this cluster's own peers.
create_namespace 'retail'
create 'retail:orders', { NAME => 'f', VERSIONS => 3, REPLICATION_SCOPE => 1 }
add_peer 'postgres', SINK => 'postgres'

"""`evaluate`, `find_failure`, and the other measurements that stages share."""

"""The measurements that the stages share: exact walks, roles of heads, shifts and risk."""

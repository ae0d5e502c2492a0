"""Jobs that were written for Hadoop Streaming or mrjob, as ordinary Jobs. The modules here serve both."""

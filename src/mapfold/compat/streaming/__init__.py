"""Hadoop Streaming: mappers, combiners and reducers that are commands, and speak in lines."""

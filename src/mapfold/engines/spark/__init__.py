"""The engine that runs tasks on a Spark cluster.

Each stage is one RDD, with a partition for each task. A task runs in a scratch folder on its executor, just as it
does locally, and the files that it wrote become the partition's content. Spark's shuffle then brings each task of the
next stage the blocks that it needs, and they become files again. Only outcomes go to the driver.
"""

from .engine import Spark as Spark

package stage

// These are the stores that a stage and its inputs can be in.
import (
	_ "stageload/stage/store/disk"     // paths
	_ "stageload/stage/store/hdfs"     // hdfs://
	_ "stageload/stage/store/received" // upload://
	_ "stageload/stage/store/s3"       // s3://
)

package main

import (
	"context"

	"stageload/cmd/stageload/config"
	"stageload/cmd/stageload/job"
)

// command is one of stageload's commands: its settings, its help, and the call that it makes.
type command struct {
	settings *config.Command
	summary  string
	about    string
	examples []string
	call     func(context.Context, *invocation) (job.Result, error)
}

var commands = []command{
	{
		settings: config.Run,
		call:     runJob,
		summary:  "transform and load, overlapped",
		about: `Checks the servers, then stages what is new in the inputs, and loads each part as soon as it is staged.
It is safe to kill, to run again, and to run twice at once.`,
		examples: []string{
			"stageload run access.log --dsn mysql://root@localhost/logs",
			"stageload run --config job.yaml --shards 100 --shard-by client 'logs/part-*'",
			"stageload run --config job.yaml --max-stage-size 20GB 's3://bucket/logs/*.gz'",
		},
	},
	{
		settings: config.Transform,
		call:     transformInputs,
		summary:  "stage what is new in the inputs",
		about: `Turns logs into sorted chunks, one series for each table. It needs no database.
Inputs are files, folders and globs, on disk, s3:// or hdfs://, compressed or not; - is standard input.
Running it again stages only what is new, also in logs that grow and rotate.
With --repair it checks every chunk, and makes the damaged and missing ones again. Inputs are then
optional: they are where to look for a log that has moved.
With --worker it takes no inputs, and stages its share of what plan has registered.`,
		examples: []string{
			"stageload transform --shards 16 --shard-by client 'logs/*.log'",
			"stageload transform --stage s3://bucket/stage --index ts --index client,ts 's3://bucket/logs/**/*.gz'",
			"stageload transform --repair '/var/log/nginx/access.log*'",
			"stageload transform --stage s3://bucket/stage --worker 0/4",
		},
	},
	{
		settings: config.Load,
		call:     loadChunks,
		summary:  "load the staged chunks into MySQL, then add the indexes",
		about: `Loads every chunk that has no marker, each in one transaction with its marker.
Running it again is the retry, and several may run at once.`,
		examples: []string{
			"stageload load --dsn mysql://loader@db1/logs --dsn mysql://loader@db2/logs",
			"stageload load --dsn mysql://root@localhost/logs --only access_log_07 --no-index",
			"stageload load --config job.yaml --worker 0/4",
		},
	},
	{
		settings: config.Serve,
		call:     serveUploads,
		summary:  "take LOAD DATA LOCAL INFILE from MySQL clients, and route it to the shards",
		about: `Speaks the MySQL protocol, and stages and loads each upload as its statement says. The client gets OK once every
shard has committed. The same file name with the same bytes is a retry, and adds nothing.
It first finishes what an earlier serve has left, and runs until SIGTERM.`,
		examples: []string{
			"stageload serve --listen 3307 --listen-user etl --listen-password-file etl.pw --dsn mysql://loader@db1/shop --table orders --shards 4",
			"stageload serve --config job.yaml --listen 0.0.0.0:3307 --listen-tls-cert cert.pem --listen-tls-key key.pem",
		},
	},
	{
		settings: config.Status,
		call:     showStatus,
		summary:  "show what is loaded, running, failed and set aside, and what to run next",
		about: `Shows each table's state, chunks and rows. Without --dsn it shows what the stage alone knows.
With --check it prints a line for each problem, and exits 4 if a person is needed, or 1 if loading
has stalled or a database does not answer.`,
		examples: []string{
			"stageload status",
			"stageload status --dsn mysql://loader@db1/logs --json",
			"stageload status --config job.yaml --check --max-age 15m",
		},
	},
	{
		settings: config.Verify,
		call:     verifyTables,
		summary:  "prove that the tables hold exactly the staged rows",
		about: `Reads each table, and compares its rows with the checksums that transform computed.
Names the input lines of rows that differ. It needs only SELECT, and works after clean.`,
		examples: []string{
			"stageload verify --dsn mysql://reader@db1/logs",
			"stageload verify --dsn mysql://reader@db1/logs --since 7d --only access_log_07",
		},
	},
	{
		settings: config.Rejects,
		call:     listRejects,
		summary:  "print the lines that did not become rows",
		about: "Prints each rejected line with its file, line number and reason.\nWith --dsn it adds the rows that the server refused, as they were staged.\n" +
			"With --raw it prints a file that can be fixed and loaded. Inputs are where to look for one that has moved.\n" +
			"With --passed-over it prints instead the headers, titles and other lines that were skipped.",
		examples: []string{
			"stageload rejects",
			"stageload rejects --raw > to-fix.log",
			"stageload rejects --passed-over",
			"stageload rejects --dsn mysql://loader@db1/logs",
		},
	},
	{
		settings: config.Trace,
		call:     traceRow,
		summary:  "show the input line that a row came from",
		about: `Prints the input, line number and table of a row's id, and the line itself if a file still has it.
It looks in the input's folder and among the job's inputs, or those that follow the id.
With --dsn it also looks for the row in its table.`,
		examples: []string{
			"stageload trace 1000000042",
			"stageload trace --config job.yaml 1000000042 's3://bucket/archive/*.gz'",
		},
	},
	{
		settings: config.Withdraw,
		call:     withdrawInputs,
		summary:  "take back loaded inputs, and give up those that are set aside or lost",
		about: `Records in the stage that the named inputs are never to be loaded, and deletes the rows of those that are
staged, which takes --dsn and DELETE. Lines that are added to a log later are new. It deletes no input.
A name that fits an input which is set aside or waiting gives up only that; --file takes back what was staged before.
With --lost it gives up every such input that is gone, and with --dsn too, the chunks that a table
lacks and that can no longer be loaded.`,
		examples: []string{
			"stageload withdraw exports/orders-copy.csv",
			"stageload withdraw logs/bad.log --dsn mysql://loader@db1/logs --dry-run",
			"stageload withdraw --lost --dsn mysql://loader@db1/logs",
		},
	},
	{
		settings: config.Recover,
		call:     recoverStage,
		summary:  "rebuild a lost, old or damaged stage from MySQL",
		about: `Rebuilds the stage's ledger from the copy that every load keeps in the databases. The next run then takes
exactly the lines that the tables lack. Give it the whole --dsn list, in its usual order.
It needs only SELECT, and is safe to kill and to run again.`,
		examples: []string{
			"stageload recover --config job.yaml",
			"stageload recover --dsn mysql://reader@db1/logs --stage /var/lib/stageload --task 1 --dry-run",
		},
	},
	{
		settings: config.Clean,
		call:     cleanStage,
		summary:  "delete the chunks that are loaded, and what killed runs have left",
		about: `Deletes each chunk whose marker it sees. The ledger, manifests, rejects and row hashes stay, and so do the
chunks of a table that lacks rows, which makes it exit 4. It is safe beside any other command, and needs
only SELECT. Without --dsn it deletes only leftovers.`,
		examples: []string{
			"stageload clean --dsn mysql://loader@db1/logs",
			"stageload clean --dsn mysql://loader@db1/logs --only access_log_07 --dry-run",
		},
	},
	{
		settings: config.Plan,
		call:     planInputs,
		summary:  "register new inputs for workers, or show what transform would make of them",
		about: `Registers the new inputs as a batch of parts, for transform --worker to stage. It stages nothing.
With --dry-run, it shows the format, the first rows, the tables' DDL, and their estimated sizes.
It then reads a sample, and changes nothing.
With --dsn, a new stage takes its columns from the table, as in run.`,
		examples: []string{
			"stageload plan --stage s3://bucket/stage --shards 100 's3://bucket/logs/part-*.gz'",
			"stageload plan --dry-run access.log",
			"stageload plan --dry-run --config job.yaml --shards 100 's3://bucket/logs/part-*.gz'",
		},
	},
	{
		settings: config.Init,
		call:     initJobFile,
		summary:  "write a commented job file",
		about: `Writes a job file from sample input, with a type suggested for each column; or, with --dsn, from the table
that --table names. Given both, it takes the columns from the table and the format from the input.
With --from-sql it writes the job that does what a LOAD DATA statement does.`,
		examples: []string{
			"stageload init orders.csv > job.yaml",
			"stageload init --dsn mysql://root@localhost/shop --table orders orders.csv --output job.yaml",
			"stageload init --from-sql load.sql --dsn mysql://root@localhost/shop > job.yaml",
		},
	},
}

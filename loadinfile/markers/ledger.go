package markers

// LedgerTable holds the copy of each stage's ledger.
var LedgerTable = OptionalTable{Name: "stageload_ledger", Purpose: "recover a lost stage", columns: `
	stage_id VARCHAR(64) NOT NULL,
	batch INT NOT NULL,
	part INT NOT NULL,
	fragment INT NOT NULL,
	hash CHAR(32) NOT NULL,
	body MEDIUMBLOB NOT NULL,
	PRIMARY KEY (stage_id, batch, part, fragment)`}

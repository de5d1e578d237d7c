package verify_test

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"stageload/loadinfile"
	"stageload/loadinfile/loadtest"
	"stageload/loadinfile/markers"
	"stageload/loadinfile/mysqltest"
	"stageload/loadinfile/verify"
	"stageload/shards"
	"stageload/stage"
	"stageload/stage/ledger"
	"stageload/stage/specs"
	"stageload/stage/upkeep"
	"stageload/transform/setup"
	tt "stageload/transform/transformtest"
)

var histories = flag.Int("histories", 1, "how many random histories each kind of table gets")

// tableKind is a way to tell rows apart.
type tableKind struct {
	name       string
	primaryKey []string
	hasIDs     bool
	hasKey     bool
	rule       markers.OnDuplicate
}

var tableKinds = []tableKind{
	{name: "ids", hasIDs: true},
	{name: "sorted", primaryKey: []string{"status", "id"}, hasIDs: true},
	{name: "ids and skip", primaryKey: []string{"status", "ts"}, hasIDs: true, hasKey: true, rule: markers.SkipOnDuplicate},
	{name: "ids and replace", primaryKey: []string{"status", "ts"}, hasIDs: true, hasKey: true, rule: markers.ReplaceOnDuplicate},
	{name: "key", primaryKey: []string{"status", "ts"}, hasKey: true, rule: markers.SkipOnDuplicate},
	{name: "no key"},
}

// history plays random events on a stage, its tables and their model.
type history struct {
	*loadtest.Fixture
	model
	t    *testing.T
	rand *rand.Rand
	kind tableKind
	// lacksSubtotals has the manifests look like those of format 1.
	lacksSubtotals bool
	// canDelete says that loaded inputs can be withdrawn. Without ids, only the rows of one input may then share a key.
	canDelete    bool
	layout       shards.Layout
	files, today int
	// toldApart are the inputs that the manifests have subtotals for.
	toldApart  map[int]bool
	isTampered bool
	isCleaned  bool
}

func TestRemovedRowsAgainstAModel(t *testing.T) {
	server := mysqltest.One(t)
	for i, kind := range tableKinds {
		for seed := range *histories {
			t.Run(fmt.Sprint(kind.name, "/", seed), func(t *testing.T) {
				t.Parallel()
				h := newHistory(t, server, kind, rand.New(rand.NewPCG(uint64(seed), uint64(i))))
				for range 3 {
					h.round()
				}
				if !kind.hasIDs && !h.lacksSubtotals {
					h.checkWithoutRowHashes()
				}
			})
		}
	}
}

func newHistory(t *testing.T, server *mysqltest.Server, kind tableKind, random *rand.Rand) *history {
	h := &history{Fixture: loadtest.Empty(t, server, 1), t: t, rand: random, kind: kind, today: 3, toldApart: map[int]bool{}, lacksSubtotals: random.IntN(2) == 0}
	h.model = model{hasKey: kind.hasKey, rule: kind.rule, refuses: random.IntN(3) == 0 && kind.name != "key"}
	h.canDelete = kind.hasIDs || kind.hasKey && !h.oneIn(3)
	h.Job.ChunkSize = []int64{300, 1500, 8000}[random.IntN(3)]
	h.Job.Settings = setup.Settings{
		LogFormats: []string{"[$time_local] $status $body_bytes_sent"}, Shards: 1 + random.IntN(2), ShardBy: "status", PartitionBy: shards.Daily, PrimaryKey: kind.primaryKey, Indexes: []shards.Index{},
	}
	if h.oneIn(5) {
		h.Job.Settings.PartitionBy = ""
	}
	h.Options.ExchangePartitions = h.Job.Settings.PartitionBy != "" && h.oneIn(5)
	if kind.name == "key" { // A stage whose columns and key are both named has no ids.
		for _, name := range []string{"ts", "status", "bytes"} {
			h.Job.Settings.Columns = append(h.Job.Settings.Columns, tt.Column(t, name, "", specs.Source{}))
		}
	}
	h.Options.OnDuplicate, h.Options.SkipBadRows, h.Options.MaxRejects = kind.rule, true, ledger.RejectLimit{Count: 1000}
	h.stage()
	_, sum := h.Open(t)
	h.layout = sum.Spec.Layout
	for _, table := range h.tables() {
		create := h.layout.CreateTable(table, "utf8mb4_bin")
		if kind.name == "no key" {
			create = regexp.MustCompile("  `id` .*\n|,\n  PRIMARY KEY .*| COMMENT .*").ReplaceAllString(create, "")
		}
		if h.refuses {
			create = strings.Replace(create, "\n) ENGINE", ", CHECK (bytes % 13 != 0)) ENGINE", 1)
		}
		h.DB.Exec(t, create)
	}
	return h
}

func (h *history) tables() (names []string) {
	for shard := range h.layout.Routing.Shards {
		names = append(names, h.layout.TableName(shard))
	}
	return names
}

func (h *history) oneIn(n int) bool { return h.rand.IntN(n) == 0 }

func (h *history) round() {
	if h.oneIn(2) {
		h.remove()
	}
	h.load()
	if h.oneIn(2) {
		h.clean()
	}
	if !h.isCleaned && h.oneIn(2) {
		h.truncate()
	}
	h.remove()
	h.load()
	h.checkStatus()
	h.checkVerify()
	h.stage()
}

// stage adds a batch of a few inputs, or of more than a manifest tells apart.
func (h *history) stage() {
	inputs := []int{1, 2, 3, 24}[h.rand.IntN(4)]
	for range inputs {
		h.files++
		h.toldApart[h.files] = inputs < 24 && !h.lacksSubtotals
		text, spread := "", 1+h.rand.IntN(3)
		var rows []row
		for range 1 + h.rand.IntN(12) {
			r := row{file: h.files, line: len(rows) + 1, day: max(h.today-h.rand.IntN(spread), h.horizon), key: 200 + h.rand.IntN(30), value: len(h.staged) + len(rows) + 1}
			// Without ids, an input can be withdrawn only if no other that stays has its keys.
			for h.canDelete && !h.kind.hasIDs && slices.ContainsFunc(h.staged, func(o row) bool { return o.day == r.day && o.key == r.key && !h.isRemoved(o) }) {
				r.key++
			}
			text, rows = text+fmt.Sprintf("[%02d/Mar/2024:10:00:00 +0000] %d %d\n", r.day, r.key, r.value), append(rows, r)
		}
		h.Write(h.t, fmt.Sprintf("input%03d.log", h.files), text)
		h.staged = append(h.staged, rows...)
	}
	h.today += h.rand.IntN(2)
	h.MustRun(h.t)
	manifests, err := filepath.Glob(filepath.Join(h.StagePath, "manifests", "*", "*.json"))
	tt.Check(h.t, err)
	for _, path := range manifests {
		if text, _ := os.ReadFile(path); h.lacksSubtotals {
			tt.Check(h.t, os.WriteFile(path, regexp.MustCompile(`,\s*"subtotals": \[[^\]]*\]`).ReplaceAll(text, nil), 0o600))
		}
	}
}

// remove may move the horizon on, and may withdraw some inputs.
func (h *history) remove() {
	var removes ledger.Removals
	if h.oneIn(2) && h.layout.PartitionBy != "" {
		h.horizon = max(h.horizon, h.today+1-h.rand.IntN(4))
		removes.Horizon = shards.Day(2024_03_00 + max(h.horizon, 1))
	}
	for range h.rand.IntN(3) {
		r := h.staged[len(h.staged)-1-h.rand.IntN(min(len(h.staged), 60))]
		isPending := h.sent == 0 || r.file > h.staged[h.sent-1].file
		if !slices.Contains(h.withdrawn, r.file) && (isPending || h.canDelete) {
			h.withdrawn, removes.Files = append(h.withdrawn, r.file), append(removes.Files, r.file)
			h.tamperWith(r)
		}
	}
	h.t.Logf("removing %+v", removes)
	slices.Sort(removes.Files)
	recordRemovals(h.t, h.Fixture, removes)
	if h.sent == len(h.staged) && slices.ContainsFunc(h.held, h.isRemoved) && !h.isTampered {
		findings, _ := h.verify()
		if len(findings) == 0 || slices.ContainsFunc(findings, func(f verify.Finding) bool { return f.Kind != verify.NotExpired && f.Kind != verify.NotWithdrawn }) {
			h.t.Fatalf("before the removal is carried out, verify finds %+v", findings)
		}
	}
}

// tamperWith may alter a row by hand before its input is withdrawn, which must do no lasting harm.
func (h *history) tamperWith(r row) {
	if h.kind.hasIDs && h.toldApart[r.file] && h.oneIn(2) {
		h.DB.Exec(h.t, fmt.Sprintf("UPDATE %s SET bytes = bytes + 26000 WHERE bytes = %d", h.tableOf(r), r.value))
		h.DB.Exec(h.t, fmt.Sprintf("DELETE FROM %s WHERE id = %d", h.tableOf(r), shards.ID(0, r.file, int64(r.line+1))))
		h.isTampered = true
	}
}

// deleteUnneeded deletes the files of the chunks that have no row to load.
func (h *history) deleteUnneeded() {
	st, sum := h.Open(h.t)
	_, err := upkeep.DeleteExpired(h.t.Context(), st, sum, h.Job.TmpDir)
	tt.Check(h.t, err)
	for shard := range sum.Tables {
		for _, c := range h.Chunks(h.t, shard) {
			if !h.kind.hasKey && c.IsAllRemoved(sum.Removals) {
				tt.Check(h.t, os.RemoveAll(h.ChunkPath(c)))
			}
		}
	}
}

func (h *history) load() {
	h.deleteUnneeded()
	got, err := h.Load(h.t)
	tt.Check(h.t, err)
	if expired, withdrawn := h.model.load(); got.Expired != expired || got.Withdrawn != withdrawn {
		h.t.Fatalf("the load gives %+v, want %d expired and %d withdrawn", got, expired, withdrawn)
	}
	var values []int
	for _, table := range h.tables() {
		for _, text := range h.DB.Strings(h.t, "SELECT bytes FROM "+table) {
			value, _ := strconv.Atoi(text)
			values = append(values, value)
		}
	}
	if slices.Sort(values); !slices.Equal(values, h.values()) {
		h.t.Fatalf("the tables have %v, want %v", values, h.values())
	}
}

func (h *history) clean() {
	h.t.Log("cleaning")
	st, sum := h.Open(h.t)
	cleaning, err := upkeep.NewCleaning(h.t.Context(), st, sum, false)
	tt.Check(h.t, err)
	if spared, err := loadinfile.Clean(h.t.Context(), cleaning, sum.Spec, h.Databases(h.t), nil, loadinfile.AllTables); len(spared) > 0 || err != nil {
		h.t.Fatalf("clean spares %+v: %v", spared, err)
	}
	h.isCleaned = true
}

// truncate empties the tables. That must be noticed if they had rows, and a reset must bring back only those that are kept.
func (h *history) truncate() {
	if len(h.held) == 0 || h.kind.hasIDs && h.kind.hasKey && len(h.withdrawn) > 0 {
		return // The rows that gave way to withdrawn ones would come back in some tables, and not in those that were empty.
	}
	h.t.Log("truncating")
	for _, table := range h.tables() {
		h.DB.Exec(h.t, "TRUNCATE "+table)
	}
	h.MustFail(h.t, stage.ErrRefused, "--reset")
	h.Options.Reset = true
	_, err := h.Load(h.t)
	tt.Check(h.t, err)
	h.Options.Reset = false
	h.load()
}

func (h *history) checkStatus() {
	var loaded, expired, wantExpired, wantWithdrawn, withdrawn int64
	for _, status := range h.Status(h.t) {
		if status.Lost || status.Cleaned || status.Unloaded > 0 {
			h.t.Fatalf("the status is %+v", status)
		}
		loaded, expired, withdrawn = loaded+status.Loaded.Rows, expired+status.Removed.Expired, withdrawn+status.Removed.Withdrawn
	}
	for _, r := range h.staged {
		if r.day < h.horizon {
			wantExpired++
		} else if h.isRemoved(r) {
			wantWithdrawn++
		}
	}
	// A withdrawn row that was a duplicate, or refused, still counts as that.
	isExact := !h.kind.hasKey && !h.refuses && !h.isTampered
	if expired != wantExpired || withdrawn > wantWithdrawn || isExact && withdrawn != wantWithdrawn || loaded+expired+withdrawn != int64(len(h.staged)) {
		h.t.Fatalf("status has %d loaded, %d expired and %d withdrawn; want %d and %d of %d", loaded, expired, withdrawn, wantExpired, wantWithdrawn, len(h.staged))
	}
}

// verify returns what was found in all tables, and whether a note admits that a fault could have been missed.
func (h *history) verify() (findings []verify.Finding, isUnsure bool) {
	st, sum := h.Open(h.t)
	results, err := h.NewLoader(h.t, st).Verify(h.t.Context(), sum, sum.Spec, verify.Scope{FirstBatch: 1, TmpDir: h.Job.TmpDir})
	tt.Check(h.t, err)
	var matched int64
	for _, v := range results {
		findings, matched = append(findings, v.Findings...), matched+v.Matched
		isUnsure = isUnsure || regexp.MustCompile("by count only|unnoticed|could pass").MatchString(strings.Join(v.Notes, " "))
		if len(v.Findings) == 0 && !isUnsure && v.Staged != v.Matched+v.Duplicates+v.Refused {
			h.t.Fatalf("the counts do not add up: %+v", v)
		}
	}
	if len(findings) == 0 && !isUnsure && matched != int64(len(h.held)) {
		h.t.Fatalf("verify passes with %d rows of %d: %+v", matched, len(h.held), results)
	}
	return findings, isUnsure
}

// checkVerify wants it to pass, and to fail while one row is altered, deleted or put back.
func (h *history) checkVerify() {
	findings, isUnsure := h.verify()
	if len(findings) > 0 {
		h.t.Fatalf("verify finds %+v", findings)
	}
	if isUnsure && !h.isCleaned && !h.refuses && h.rule != markers.SkipOnDuplicate {
		h.t.Fatal("verify is unsure, though it has all the chunks")
	}
	wantFault := func(harm, undo string, mayBeUnsure bool) {
		h.DB.Exec(h.t, harm)
		if findings, isUnsure := h.verify(); len(findings) == 0 && (!isUnsure || !mayBeUnsure) {
			h.t.Fatalf("verify passes after %s", harm)
		}
		h.DB.Exec(h.t, undo)
	}
	if len(h.held) > 0 {
		r := h.held[h.rand.IntN(len(h.held))]
		table := h.tableOf(r)
		wantFault(fmt.Sprintf("UPDATE %s SET bytes = bytes + 13000 WHERE bytes = %d", table, r.value), "UPDATE "+table+" SET bytes = bytes - 13000 WHERE bytes > 13000", h.lacksSubtotals && !h.hasKey)
		wantFault(fmt.Sprintf("DELETE FROM %s WHERE bytes = %d", table, r.value), h.insert(r), h.hasKey || !h.kind.hasIDs)
	}
	removed := slices.DeleteFunc(slices.Clone(h.staged), func(r row) bool {
		couldBeOthers := h.kind.name == "no key" && r.day >= h.horizon
		return !h.isRemoved(r) || h.holderOf(r) >= 0 || h.refuses && r.isRefused() || couldBeOthers
	})
	if len(removed) > 0 {
		r := removed[h.rand.IntN(len(removed))]
		wantFault(h.insert(r), fmt.Sprintf("DELETE FROM %s WHERE bytes = %d", h.tableOf(r), r.value), false)
	}
}

// checkWithoutRowHashes wants the sums to pass the tables unless they had duplicates, and never with a row altered.
func (h *history) checkWithoutRowHashes() {
	h.load()
	files, err := filepath.Glob(filepath.Join(h.StagePath, "parts", "*", "*.prints"))
	tt.Check(h.t, err)
	for _, file := range files {
		tt.Check(h.t, os.Remove(file))
	}
	st, sum := h.Open(h.t)
	check := func() (hasFindings bool, err error) {
		results, err := h.NewLoader(h.t, st).Verify(h.t.Context(), sum, sum.Spec, verify.Scope{FirstBatch: 1, MaySum: true})
		return slices.ContainsFunc(results, func(v verify.TableResult) bool { return len(v.Findings) > 0 }), err
	}
	hasDuplicates := h.DB.Int(h.t, "SELECT COUNT(*) FROM stageload_chunks WHERE skipped > 0") > 0
	if hasFindings, err := check(); hasFindings || err != nil && (!hasDuplicates || !errors.Is(err, verify.ErrUndecided)) {
		h.t.Fatalf("by sums, verify has findings (%t) or gives %v", hasFindings, err)
	}
	if len(h.held) > 0 {
		h.DB.Exec(h.t, fmt.Sprintf("UPDATE %s SET bytes = bytes + 13000 WHERE bytes = %d", h.tableOf(h.held[0]), h.held[0].value))
		if hasFindings, err := check(); !hasFindings && (!hasDuplicates || err == nil) {
			h.t.Fatalf("by sums, verify misses an altered row: %v", err)
		}
	}
}

func (h *history) tableOf(r row) string {
	router, err := h.layout.Router()
	tt.Check(h.t, err)
	shard, err := router.Shard(r.file, []byte(strconv.Itoa(r.key)), nil)
	tt.Check(h.t, err)
	return h.layout.TableName(shard)
}

func (h *history) insert(r row) string {
	columns, values := "ts, status, bytes", fmt.Sprintf("'%s', %d, %d", r.time(), r.key, r.value)
	if h.kind.hasIDs {
		columns, values = "id, "+columns, fmt.Sprint(shards.ID(0, r.file, int64(r.line)), ", ", values)
	}
	return "INSERT INTO " + h.tableOf(r) + " (" + columns + ") VALUES (" + values + ")"
}

func recordRemovals(t *testing.T, f *loadtest.Fixture, removes ledger.Removals) {
	t.Helper()
	st, sum := f.Open(t)
	_, err := st.Ledger.Append(t.Context(), &ledger.Batch{Number: sum.Batches + 1, PartsBefore: sum.Parts, Spec: sum.Spec, Removes: removes})
	tt.Check(t, err)
}

func TestRemovalsBesideVerifyAndALostPartition(t *testing.T) {
	mysqltest.Each(t, func(t *testing.T, server *mysqltest.Server) {
		f := loadtest.Empty(t, server, 1)
		f.Job.Settings.PartitionBy, f.Job.ChunkSize = shards.Daily, 1<<20
		for _, name := range []string{"a", "b"} {
			var text string
			for day := 3; day <= 6; day++ {
				text += strings.ReplaceAll(tt.Lines(fmt.Sprint(name, day), 1, 10), "05/Mar", fmt.Sprintf("%02d/Mar", day))
			}
			f.Write(t, name+".log", text)
		}
		f.MustRun(t)
		f.MustLoad(t, 80)
		results, err := interrupt(t.Context(), f, t, mysqltest.Point{Statements: []string{"CONSISTENT SNAPSHOT"}}, func(trap *mysqltest.Trap) {
			recordRemovals(t, f, ledger.Removals{Horizon: 2024_03_04, Files: []int{1}})
			f.MustLoad(t, 0)
			trap.Release()
		})
		if err != nil || results[0].Matched != 30 || len(results[0].Findings) > 0 {
			t.Errorf("beside the removals: %+v, %v", results, err)
		}

		f.DB.Exec(t, "ALTER TABLE access_log DROP PARTITION p20240304")
		f.MustFail(t, stage.ErrRefused, "lacking 10 rows", "--reset")
		f.Options.Reset = true
		if got := f.MustLoad(t, 10); got.Expired != 20 || got.Withdrawn != 30 {
			t.Errorf("the reset gives %+v", got)
		}
		if v, status := verifyTable(f, t), f.Status(t)[0]; v.Matched != 30 || len(v.Findings) > 0 || status.Loaded.Rows != 30 {
			t.Errorf("after the reset: %+v, %+v", v, status)
		}
	})
}

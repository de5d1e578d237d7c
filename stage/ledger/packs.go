package ledger

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"sync"

	"stageload/stage/internal/archive"
	"stageload/stage/internal/memo"
	"stageload/stage/internal/stagefs"
	"stageload/stage/store"
)

// A pack holds the entries and manifests of consecutive batches, and overrules any loose file of those.
// That matters because a folded batch's files are deleted, and a slow run can then create them anew.
//
// So whoever reads or creates a loose file looks for a pack afterwards. That look cannot miss, as a
// listing could. A batch has one possible pack in each tier, a pack is deleted only once that of a
// higher tier exists, and the tiers are tried from the lowest up.

// blockBatches is how many batches are folded together, into one member of a pack.
const blockBatches = 16

// packTiers are the numbers of batches that a pack can have.
var packTiers = [...]int{blockBatches, 16 * blockBatches, 256 * blockBatches}

const packsFolder = "packs"

// Pack names a pack by its batches.
type Pack struct{ First, Last int }

// packOf returns the pack of some size that a batch belongs in.
func packOf(batch, size int) Pack {
	first := (batch-1)/size*size + 1
	return Pack{First: first, Last: first + size - 1}
}

func (p Pack) String() string { return fmt.Sprintf("%08d-%08d", p.First, p.Last) }

func (p Pack) file() string { return p.String() + ".zip" }

// Path returns where the pack is, from the top of the stage.
func (p Pack) Path() string { return packsFolder + "/" + p.file() }

func (p Pack) size() int { return p.Last - p.First + 1 }

func (p Pack) has(batch int) bool { return p.First <= batch && batch <= p.Last }

// Packs lists the packs in order, with the larger first where they overlap. It can miss those that
// are being merged.
func (l *Ledger) Packs(ctx context.Context) (packs []Pack, err error) {
	files, err := l.root.Sub(packsFolder).List(ctx)
	for _, file := range files {
		var p Pack
		_, _ = fmt.Sscanf(file.Name, "%d-%d", &p.First, &p.Last)
		if file.Name == p.file() && slices.Contains(packTiers[:], p.size()) && p == packOf(p.First, p.size()) {
			packs = append(packs, p)
		}
	}
	slices.SortFunc(packs, func(a, b Pack) int {
		if a.First != b.First {
			return a.First - b.First
		}
		return b.Last - a.Last
	})
	return packs, err
}

// packCache is what a ledger has read of its packs.
type packCache struct {
	mu     sync.Mutex
	opened map[Pack]*archive.Reader
	blocks memo.Memo[Pack, block]
}

// block is the entries and manifests of one member of a pack, by their paths from the top of the stage.
type block struct {
	pack  Pack
	files archive.Files
}

// findPack returns a batch's pack, or nil if the batch was not folded when the call began.
func (l *Ledger) findPack(ctx context.Context, batch int) (Pack, *archive.Reader, error) {
	folder := l.root.Sub(packsFolder)
	for _, size := range packTiers {
		p := packOf(batch, size)
		file, err := folder.Store.Stat(ctx, folder.FileURL(p.file()))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return p, nil, stagefs.ReadError(err)
		}
		r, err := archive.Open(ctx, folder.Store, file)
		if archive.IsReplaced(err) && ctx.Err() == nil {
			return l.findPack(ctx, batch)
		}
		return p, r, l.explainPack(p, err)
	}
	return Pack{}, nil, nil
}

func (l *Ledger) explainPack(p Pack, err error) error {
	if errors.Is(err, archive.ErrCorrupt) {
		return l.root.Damaged(p.Path(), "it does not have its checksum")
	}
	return err
}

// knownBlock returns a batch's block if an earlier call has found its pack, and otherwise nil.
func (l *Ledger) knownBlock(ctx context.Context, batch int) (*block, error) {
	if b := l.packs.blocks.Get(packOf(batch, blockBatches)); b != nil {
		return b, nil
	}
	for _, size := range slices.Backward(packTiers[:]) {
		p := packOf(batch, size)
		l.packs.mu.Lock()
		r := l.packs.opened[p]
		l.packs.mu.Unlock()
		if r == nil {
			continue
		}
		if b, err := l.readBlock(ctx, p, r, batch); !archive.IsReplaced(err) {
			return b, err
		}
	}
	return nil, nil
}

// findBlock returns a batch's block, or nil if the batch was not folded when the call began.
func (l *Ledger) findBlock(ctx context.Context, batch int) (*block, error) {
	for {
		p, r, err := l.findPack(ctx, batch)
		if r == nil {
			return nil, err
		}
		if b, err := l.readBlock(ctx, p, r, batch); !archive.IsReplaced(err) || ctx.Err() != nil {
			return b, err
		}
	}
}

func (l *Ledger) readBlock(ctx context.Context, p Pack, r *archive.Reader, batch int) (*block, error) {
	member := packOf(batch, blockBatches)
	files, err := r.Read(ctx, member.String())
	l.packs.mu.Lock()
	defer l.packs.mu.Unlock()
	if err != nil {
		delete(l.packs.opened, p)
		return nil, l.explainPack(p, err)
	}
	if l.packs.opened == nil {
		l.packs.opened = map[Pack]*archive.Reader{}
	}
	b := &block{pack: p, files: files}
	l.packs.opened[p] = r
	l.packs.blocks.Put(member, b, files.Size())
	return b, nil
}

// stored is an entry or manifest as the stage has it. Its data is nil if there is none.
type stored struct {
	folder stagefs.Folder // the stage's, or the pack as if it were one
	path   string
	data   []byte
}

func (s stored) decode(doc stagefs.Document) error { return s.folder.Decode(s.path, s.data, doc) }

// readStored returns some of a batch's files, by their paths from the top of the stage. They must be in one folder.
func (l *Ledger) readStored(ctx context.Context, batch int, paths []string) ([]stored, error) {
	found := make([]stored, len(paths))
	b, err := l.knownBlock(ctx, batch)
	if b == nil && err == nil {
		var looseErr error // which is of no account if a fold was deleting the file
		found, looseErr = l.readLoose(ctx, paths)
		if b, err = l.findBlock(ctx, batch); b == nil && looseErr != nil {
			return nil, looseErr
		}
	}
	if b == nil {
		return found, err
	}
	for i, path := range paths {
		found[i] = stored{folder: l.root.Sub(b.pack.Path()), path: path, data: b.files[path]}
		if found[i].data == nil {
			return nil, l.root.Damaged(b.pack.Path(), "it lacks "+path)
		}
	}
	return found, nil
}

func (l *Ledger) readLoose(ctx context.Context, paths []string) ([]stored, error) {
	var listed map[string]int64
	if len(paths) > 1 { // One listing saves asking for each of thousands of manifests that are not there yet.
		var err error
		if listed, err = l.root.Sub(path.Dir(paths[0])).Sizes(ctx); err != nil {
			return make([]stored, len(paths)), err
		}
	}
	found := make([]stored, len(paths))
	for i, name := range paths {
		if _, isListed := listed[path.Base(name)]; listed != nil && !isListed {
			continue
		}
		data, err := store.ReadAll(ctx, l.root.Store, l.root.FileURL(name))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return found, stagefs.ReadError(err)
		}
		found[i] = stored{folder: l.root, path: name, data: data}
	}
	return found, nil
}

func (l *Ledger) readOne(ctx context.Context, batch int, path string) (stored, error) {
	found, err := l.readStored(ctx, batch, []string{path})
	if err != nil {
		return stored{}, err
	}
	return found[0], nil
}

// create writes one of a batch's files unless the stage has it, loose or in a pack, and reports whether
// it did. What it writes in vain is overruled, and the next fold deletes it.
func (l *Ledger) create(ctx context.Context, batch int, path string, doc stagefs.Document) (bool, error) {
	won, err := l.root.Create(ctx, path, doc)
	if !won && err == nil {
		return false, nil
	}
	_, pack, packErr := l.findPack(ctx, batch) // even after an error, since a fold deletes the folder too
	if pack != nil {
		return false, nil
	}
	return won && packErr == nil, errors.Join(err, packErr)
}

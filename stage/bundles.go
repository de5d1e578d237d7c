package stage

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/zeebo/xxh3"

	"stageload/stage/internal/archive"
	"stageload/stage/internal/memo"
	"stageload/stage/internal/stagefs"
	"stageload/stage/ledger"
	"stageload/stage/store"
)

// A bundle holds the rejects and row hashes of finished parts. Unlike the ledger, those can come
// late, expire and be made again. So any number of bundles may hold files of one part, a loose file
// goes before them, and one that is damaged counts as missing.

const bundlesFolder = "bundles"

// bundle is one of those files. Its name is its level, its first and last batch, and a random word.
type bundle struct {
	store.File
	level, first, last int // level counts the merges that made it
}

func (b bundle) newName() string {
	return fmt.Sprintf("%d-%08d-%08d-%s.zip", b.level, b.first, b.last, rand.Text()[:12])
}

// memberName names a member by its part and a hash of its files' names, which say what is in them.
func memberName(id ledger.PartID, files archive.Files) string {
	return fmt.Sprintf("%s-%016x", id, xxh3.HashString(strings.Join(slices.Sorted(maps.Keys(files)), "/")))
}

// bundles reads a stage's bundles. It is safe for concurrent use.
type bundles struct {
	folder  stagefs.Folder
	opened  memo.Memo[string, archive.Reader]
	members memo.Memo[string, archive.Files]

	mu     sync.Mutex
	listed []bundle // last time
}

func (all *bundles) list(ctx context.Context) (listed []bundle, err error) {
	files, err := all.folder.List(ctx)
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		b := bundle{File: file}
		if _, err := fmt.Sscanf(file.Name, "%d-%d-%d-", &b.level, &b.first, &b.last); err == nil {
			listed = append(listed, b)
		}
	}
	slices.SortFunc(listed, func(a, b bundle) int { return cmp.Or(a.first-b.first, strings.Compare(a.Name, b.Name)) })
	all.mu.Lock()
	defer all.mu.Unlock()
	all.listed = listed
	return listed, nil
}

// find returns one of a part's files, or fs.ErrNotExist. A listing can miss both sides of a merge, so
// it gives up only after two that are alike.
func (all *bundles) find(ctx context.Context, id ledger.PartID, name string) ([]byte, error) {
	all.mu.Lock()
	listed := all.listed
	all.mu.Unlock()
	for isFresh := false; ; isFresh = true {
		for _, b := range listed {
			data, err := all.findIn(ctx, b, id, name)
			if data != nil || err != nil && !archive.IsReplaced(err) && !errors.Is(err, archive.ErrCorrupt) {
				return data, err
			}
		}
		now, err := all.list(ctx)
		if err != nil {
			return nil, err
		}
		if isFresh && slices.Equal(now, listed) {
			return nil, fs.ErrNotExist
		}
		listed = now
	}
}

func (all *bundles) findIn(ctx context.Context, b bundle, id ledger.PartID, name string) ([]byte, error) {
	if id.Batch < b.first || id.Batch > b.last {
		return nil, nil
	}
	r, err := all.open(ctx, b)
	if err != nil {
		return nil, err
	}
	prefix := id.String() + "-"
	at, _ := slices.BinarySearch(r.Members(), prefix)
	for _, member := range r.Members()[at:] {
		if !strings.HasPrefix(member, prefix) {
			break
		}
		files := all.members.Get(member)
		if files == nil {
			read, err := r.Read(ctx, member)
			if errors.Is(err, archive.ErrCorrupt) {
				continue
			} else if err != nil {
				return nil, err
			}
			files = &read
			all.members.Put(member, files, read.Size())
		}
		if data := (*files)[name]; data != nil {
			return data, nil
		}
	}
	return nil, nil
}

func (all *bundles) open(ctx context.Context, b bundle) (*archive.Reader, error) {
	const bytesPerMember, bytesPerReader = 300, 128 << 10
	if r := all.opened.Get(b.Name); r != nil {
		return r, nil
	}
	r, err := archive.Open(ctx, all.folder.Store, b.File)
	if err == nil {
		all.opened.Put(b.Name, r, bytesPerReader+bytesPerMember*len(r.Members()))
	}
	return r, err
}

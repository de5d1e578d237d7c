package stage

import (
	"context"
	"errors"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"stageload/stage/chunk"
	"stageload/stage/internal/archive"
	"stageload/stage/internal/stagefs"
	"stageload/stage/ledger"
	"stageload/stage/store"
)

const (
	// bundleAfter is how many loose files make a bundle worth writing.
	bundleAfter = 16
	// A file over memberBytes is not small, and a member is closed once it has as many.
	memberBytes = 8 << 20
	// mergeAfter bundles of one level are merged into one of the next, unless they are at lastLevel.
	// No merge makes one of over bundleBytes, since it is written anew whenever some of it expires.
	mergeAfter  = 16
	lastLevel   = 3
	bundleBytes = 256 << 20
)

// LooseFiles are the sizes of the files in some parts' folders, by name.
type LooseFiles map[ledger.PartID]map[string]int64

// Bundle moves the rejects and row hashes among some files of finished parts into a bundle, if there
// are enough, and merges bundles. It returns how many files it moved. It spools in tmpDir, and is safe
// to kill and to call beside anything else.
func (s *Stage) Bundle(ctx context.Context, loose LooseFiles, tmpDir string) (moved int, err error) {
	var parts []ledger.PartID
	var files int
	var bytes int64
	ids := slices.SortedFunc(maps.Keys(loose), ledger.PartID.Compare)
	for i, id := range ids {
		before := files
		for name, size := range loose[id] {
			if isBundled(name, size) {
				files, bytes = files+1, bytes+size
			}
		}
		if files > before {
			parts = append(parts, id)
		}
		if bytes < bundleBytes/4 && (i < len(ids)-1 || files < bundleAfter) {
			continue
		}
		n, err := s.writeBundle(ctx, parts, loose, tmpDir)
		moved += n
		if err != nil {
			return moved, err
		}
		parts, files, bytes = nil, 0, 0
	}
	if moved == 0 {
		return 0, nil
	}
	return moved, s.mergeBundles(ctx, tmpDir)
}

func isBundled(name string, size int64) bool { return chunk.OutlastsClean(name) && size <= memberBytes }

func (s *Stage) writeBundle(ctx context.Context, parts []ledger.PartID, loose LooseFiles, tmpDir string) (moved int, err error) {
	spool, err := chunk.NewSpoolFile(tmpDir)
	if err != nil {
		return 0, err
	}
	defer spool.Close()
	w, added := archive.NewWriter(spool), map[ledger.PartID][]string{}
	for _, id := range parts {
		if added[id], err = s.addPart(ctx, w, id, loose[id]); err != nil {
			return 0, err
		}
	}
	if w.IsEmpty() {
		return 0, nil
	}
	b := bundle{first: parts[0].Batch, last: parts[len(parts)-1].Batch}
	if err := w.Put(ctx, s.bundles.folder, b.newName()); err != nil {
		return 0, err
	}
	for id, names := range added {
		folder := s.ChunkFolder(id).Files
		var group errgroup.Group
		group.SetLimit(stagefs.ParallelDeletes)
		for _, name := range names {
			group.Go(func() error { return folder.Remove(ctx, name) })
		}
		if err := group.Wait(); err != nil {
			return moved, err
		}
		folder.RemoveIfEmpty(ctx)
		moved += len(names)
	}
	return moved, nil
}

// addPart adds a part's small files, and returns their names. One that is damaged stays for repair to replace.
func (s *Stage) addPart(ctx context.Context, w *archive.Writer, id ledger.PartID, sizes map[string]int64) (names []string, err error) {
	batch, err := s.Ledger.Batch(ctx, id.Batch)
	if err != nil {
		return nil, err
	}
	m, err := s.Ledger.NeedManifest(ctx, batch.Part(id.Part))
	if err != nil {
		return nil, err
	}
	folder, files, bytes := s.ChunkFolder(id), archive.Files{}, 0
	for _, c := range slices.Concat(m.Rejects, m.Chunks) {
		name := c.LastingFile()
		if size, isThere := sizes[name]; !isThere || !isBundled(name, size) {
			continue
		}
		data, err := store.ReadAll(ctx, folder.Files.Store, folder.Files.FileURL(name))
		if archive.IsReplaced(err) || err == nil && !c.IsLastingFile(data) {
			continue
		} else if err != nil {
			return nil, err
		}
		if bytes+len(data) > memberBytes {
			if err := w.Add(memberName(id, files), files); err != nil {
				return nil, err
			}
			files, bytes = archive.Files{}, 0
		}
		files[name], bytes, names = data, bytes+len(data), append(names, name)
	}
	if len(files) == 0 {
		return names, nil
	}
	return names, w.Add(memberName(id, files), files)
}

func (s *Stage) mergeBundles(ctx context.Context, tmpDir string) error {
	for level := range lastLevel {
		listed, err := s.bundles.list(ctx)
		if err != nil {
			return err
		}
		listed = slices.DeleteFunc(listed, func(b bundle) bool { return b.level != level || b.Size > bundleBytes/2 })
		var sources []bundle
		var bytes int64
		for _, b := range listed {
			sources, bytes = append(sources, b), bytes+b.Size
			if len(sources) < mergeAfter && bytes <= bundleBytes/2 {
				continue
			}
			if err := s.replaceBundles(ctx, sources, level+1, tmpDir, copyMember); err != nil && !archive.IsReplaced(err) {
				return err
			}
			sources, bytes = nil, 0
		}
	}
	return nil
}

// A memberCopier adds what is to remain of a member to a new bundle.
type memberCopier func(ctx context.Context, w *archive.Writer, from *archive.Reader, member string) error

func copyMember(ctx context.Context, w *archive.Writer, from *archive.Reader, member string) error {
	return w.Copy(ctx, from, member)
}

// replaceBundles stores one bundle in place of some, less their damaged members; one that cannot be
// opened stays. If another run has replaced one of them meanwhile, it takes its own back, since that
// may hold files which the other has dropped.
func (s *Stage) replaceBundles(ctx context.Context, sources []bundle, level int, tmpDir string, add memberCopier) error {
	spool, err := chunk.NewSpoolFile(tmpDir)
	if err != nil {
		return err
	}
	defer spool.Close()
	w, folder, merged := archive.NewWriter(spool), s.bundles.folder, bundle{level: level, first: sources[0].first}
	var replaced []bundle
	for _, b := range sources {
		merged.first, merged.last = min(merged.first, b.first), max(merged.last, b.last)
		r, err := s.bundles.open(ctx, b)
		if errors.Is(err, archive.ErrCorrupt) {
			continue
		} else if err != nil {
			return err
		}
		replaced = append(replaced, b)
		for _, member := range r.Members() {
			if err := add(ctx, w, r, member); err != nil && !errors.Is(err, archive.ErrCorrupt) {
				return err
			}
		}
	}
	if name := merged.newName(); !w.IsEmpty() {
		if err := w.Put(ctx, folder, name); err != nil {
			return err
		}
		for _, b := range sources {
			if isThere, err := folder.Has(ctx, b.Name); err != nil {
				return err
			} else if !isThere {
				return errors.Join(folder.Remove(ctx, name), store.ErrChanged)
			}
		}
	}
	for _, b := range replaced {
		if err := folder.Remove(ctx, b.Name); err != nil {
			return err
		}
	}
	return nil
}

// DropBundled takes the files for which isDropped is true out of the bundles, for some batches.
func (s *Stage) DropBundled(ctx context.Context, tmpDir string, first, last int, isDropped func(id ledger.PartID, file string) (bool, error)) error {
	d := dropping{first: first, last: last, isDropped: isDropped}
	for seen, isNew := map[string]bool{}, true; isNew; { // Each round sees what merges beside the last have made.
		listed, err := s.bundles.list(ctx)
		if err != nil {
			return err
		}
		isNew = false
		for _, b := range listed {
			if seen[b.Name] || b.last < first || b.first > last {
				continue
			}
			seen[b.Name], isNew = true, true
			r, err := s.bundles.open(ctx, b)
			var isChanged bool
			if err == nil {
				isChanged, err = d.changes(ctx, r)
			}
			if isChanged {
				err = s.replaceBundles(ctx, []bundle{b}, b.level, tmpDir, d.copyRest)
			}
			if err != nil && !archive.IsReplaced(err) && !errors.Is(err, archive.ErrCorrupt) {
				return err
			}
		}
	}
	return nil
}

// dropping is the arguments of one DropBundled.
type dropping struct {
	first, last int
	isDropped   func(id ledger.PartID, file string) (bool, error)
}

func (d dropping) changes(ctx context.Context, r *archive.Reader) (bool, error) {
	for _, member := range r.Members() {
		if _, isChanged, err := d.rest(ctx, r, member); isChanged || err != nil {
			return isChanged, err
		}
	}
	return false, nil
}

// rest returns what remains of a member, if that is not all of it. Nothing remains of one that is damaged.
func (d dropping) rest(ctx context.Context, r *archive.Reader, member string) (rest archive.Files, isChanged bool, err error) {
	id, _ := ledger.ParsePartID(member)
	if id.Batch < d.first || id.Batch > d.last {
		return nil, false, nil
	}
	files, err := r.Read(ctx, member)
	if errors.Is(err, archive.ErrCorrupt) {
		return nil, true, nil
	}
	rest = archive.Files{}
	for name, data := range files {
		if isDropped, err := d.isDropped(id, name); err != nil {
			return nil, false, err
		} else if !isDropped {
			rest[name] = data
		}
	}
	return rest, len(rest) < len(files), err
}

func (d dropping) copyRest(ctx context.Context, w *archive.Writer, from *archive.Reader, member string) error {
	rest, isChanged, err := d.rest(ctx, from, member)
	switch id, _ := ledger.ParsePartID(member); {
	case err != nil || isChanged && len(rest) == 0:
		return err
	case isChanged:
		return w.Add(memberName(id, rest), rest)
	default:
		return w.Copy(ctx, from, member)
	}
}

package find

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"stageload/stage/store"
	"stageload/transform/filename"
)

var (
	// Kubelet compresses a rotated log under such a name, and CRI-O starts the next log under one.
	kubeletTemporary = regexp.MustCompile(`^\d+\.log(\.\d{8}-\d{6})?\.tmp$`)
	dockerID         = regexp.MustCompile(`^[0-9a-f]{64}$`)
)

// withoutDockersOwn leaves only the logs among a folder's entries, if it is one in which Docker also keeps a container's settings.
func withoutDockersOwn(folder string, entries []store.File) []store.File {
	id := path.Base(folder)
	if !dockerID.MatchString(id) {
		return entries
	}
	isLog := func(entry store.File) bool { return strings.HasPrefix(entry.Name, id+"-json.log") }
	if path.Base(path.Dir(folder)) != "containers" && !slices.ContainsFunc(entries, isLog) {
		return entries
	}
	return slices.DeleteFunc(entries, func(entry store.File) bool { return !isLog(entry) })
}

// addLinkedRotations adds the rotations of a container's log that was found through a link. Those in
// /var/log/containers lead only to the live file, which loses its last lines to each rotation.
func (w *walker) addLinkedRotations(ctx context.Context, file store.File) error {
	if file.Name == path.Base(file.URL) || !store.OnDisk(file.URL) {
		return nil
	}
	name := filename.Parse(file.URL)
	if !name.IsContainerLog() {
		return nil
	}
	entries, err := w.files.List(ctx, name.Folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, entry := range entries {
		if !entry.Folder && filename.IsRotationOf(file.URL, entry.URL) && !w.exclude.Match(entry.URL) {
			w.found = append(w.found, entry)
		}
	}
	return nil
}

// Package disk is the store of the local file system.
package disk

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"stageload/stage/store"
)

func init() {
	store.Register(store.DiskScheme, store.Backend{New: func() store.Store { return Store{} }})
}

// Store is the local file system. Its URLs are absolute paths.
type Store struct{}

// Stat implements store.Store.
func (Store) Stat(_ context.Context, path string) (store.File, error) {
	return describe(path, true)
}

func describe(path string, mayBeLinked bool) (store.File, error) {
	info, err := os.Stat(path)
	if err != nil {
		return store.File{}, err
	}
	if !info.IsDir() && !info.Mode().IsRegular() {
		return store.File{}, &fs.PathError{Op: "read", Path: path, Err: errIrregular}
	}
	version := store.VersionAt(info.Size(), info.ModTime())
	file := store.File{URL: path, Name: filepath.Base(path), Version: version, Folder: info.IsDir()}
	if mayBeLinked {
		file.URL, err = filepath.EvalSymlinks(path)
	}
	return file, err
}

var errIrregular = errors.New("not a regular file; to read a pipe, name - as the input")

// List leaves out sockets, pipes, broken links and files that vanish meanwhile.
func (Store) List(_ context.Context, folder string) ([]store.File, error) {
	folder, err := filepath.EvalSymlinks(folder)
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	files := make([]store.File, 0, len(entries))
	for _, entry := range entries {
		file, err := describe(filepath.Join(folder, entry.Name()), entry.Type() == fs.ModeSymlink)
		switch {
		case err == nil:
			files = append(files, file)
		case !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, errIrregular) && !errors.Is(err, syscall.ELOOP):
			return nil, err
		}
	}
	return files, nil
}

// Open implements store.Store.
func (Store) Open(_ context.Context, path string) (store.Reader, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	info, err := f.Stat()
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return diskReader{File: f, version: store.VersionAt(info.Size(), info.ModTime())}, nil
}

// ReadRange implements store.Store.
func (Store) ReadRange(_ context.Context, file store.File, offset int64, buf []byte) error {
	f, err := os.Open(file.URL)
	if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	if store.VersionAt(info.Size(), info.ModTime()) != file.Version {
		return &fs.PathError{Op: "read", Path: file.URL, Err: store.ErrChanged}
	}
	_, err = f.ReadAt(buf, offset)
	return err
}

type diskReader struct {
	*os.File
	version store.Version
}

func (r diskReader) Version() store.Version { return r.version }

// CheckCreate tries a hard link, which FAT and many mounts of object stores lack.
func (Store) CheckCreate(_ context.Context, folder string) error {
	return checkLink(folder, os.Link)
}

func checkLink(folder string, link func(from, to string) error) error {
	probe := store.ProbeURL(folder)
	defer func() { _ = os.Remove(probe) }()
	return publish(probe, bytes.NewReader(nil), func(from, to string) error {
		// Linux answers EPERM where the file system has no links.
		err := link(from, to)
		switch {
		case errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.EPERM):
			return fmt.Errorf("%s: hard links are %w by its file system", folder, store.ErrUnsupported)
		case err != nil:
			return err
		}
		err = link(from, to)
		if err == nil {
			return fmt.Errorf("%s: a hard link replaces a file there, which is %w", folder, store.ErrUnsupported)
		}
		if errors.Is(err, fs.ErrExist) {
			return nil
		}
		return err
	})
}

// Put implements store.Store.
func (Store) Put(_ context.Context, path string, body *io.SectionReader) error {
	return publish(path, body, os.Rename)
}

// Create relies on link, which unlike rename fails if the name is taken.
func (Store) Create(_ context.Context, path string, data []byte) error {
	return publish(path, bytes.NewReader(data), os.Link)
}

// Remove implements store.Store.
func (Store) Remove(_ context.Context, path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// publish writes and syncs a hidden file, gives it its name, and syncs the name.
func publish(path string, body io.Reader, name func(from, to string) error) error {
	folder := filepath.Dir(path)
	if err := makeFolder(folder); err != nil {
		return err
	}
	hidden := filepath.Join(folder, ".tmp-"+rand.Text())
	f, err := os.OpenFile(hidden, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o640)
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(hidden) }()
	_, err = io.Copy(f, body)
	if err := errors.Join(err, f.Sync(), f.Close()); err != nil {
		return err
	}
	if err := name(hidden, path); err != nil {
		return err
	}
	return syncFolder(folder)
}

// makeFolder is os.MkdirAll with each new name synced. Logs hold personal data, so the folders
// are closed to other users.
func makeFolder(folder string) error {
	if _, err := os.Stat(folder); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	parent := filepath.Dir(folder)
	if err := makeFolder(parent); err != nil {
		return err
	}
	if err := os.Mkdir(folder, 0o750); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return syncFolder(parent)
}

func syncFolder(folder string) error {
	f, err := os.Open(folder)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}

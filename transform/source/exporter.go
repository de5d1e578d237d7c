package source

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"stageload/stage/ledger"
	"stageload/stage/store"
)

// Spark, Hive and MapReduce write into a folder of the first name, and leave a file of the second when they have succeeded.
const workFolder, successFile = "_temporary", "_SUCCESS"

// SignOfWriter says what shows that an export, in some folders, is still being written, or returns "".
func SignOfWriter(ctx context.Context, files store.Store, export []store.File, folders []string) (string, error) {
	for _, folder := range folders {
		if _, isThere, err := statIfThere(ctx, files, folder+workFolder); err != nil {
			return "", err
		} else if !isThere {
			continue
		}
		if isWhole, err := AreMarkedWhole(ctx, files, export, []string{folder}); err != nil || !isWhole {
			return folder + workFolder + " is there, and no " + successFile + " has followed the parts", err
		}
	}
	for _, file := range export {
		if IsOpenForWriting(ledger.Input{URL: file.URL, Version: file.Version}) {
			return file.URL + " is open for writing", nil
		}
	}
	return "", nil
}

// AreMarkedWhole reports whether each of an export's folders has its writer's _SUCCESS file.
// One that is older than a part may be left from an earlier export.
func AreMarkedWhole(ctx context.Context, files store.Store, export []store.File, folders []string) (bool, error) {
	for _, folder := range folders {
		found, isThere, err := statIfThere(ctx, files, folder+successFile)
		isLater := func(part store.File) bool {
			return strings.HasPrefix(part.URL, folder) && part.Written().After(found.Written())
		}
		if !isThere || slices.ContainsFunc(export, isLater) {
			return false, err
		}
	}
	return true, nil
}

func statIfThere(ctx context.Context, files store.Store, url string) (found store.File, isThere bool, err error) {
	found, err = files.Stat(ctx, url)
	// S3 denies access to a missing object, unless the bucket may be listed.
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
		return found, false, fmt.Errorf("see whether the export is whole: %w", err)
	}
	return found, err == nil, nil
}

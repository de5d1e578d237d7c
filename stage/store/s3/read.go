package s3

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"stageload/stage/store"
	"stageload/stage/store/internal/remote"
)

// Open learns the version from the answer that brings the first range, so a small object costs
// one request.
func (s *objectStore) Open(ctx context.Context, url string) (store.Reader, error) {
	o, err := s.object(ctx, url)
	if err != nil {
		return nil, err
	}
	request := o.rangeRequest(0, remote.RangeSize)
	answer, err := o.client.GetObject(ctx, request)
	if statusOf(err) == http.StatusRequestedRangeNotSatisfiable {
		// An empty object has no byte 0.
		request.Range = nil
		answer, err = o.client.GetObject(ctx, request)
	}
	if err != nil {
		return nil, explain(ctx, opGet, url, err)
	}
	defer answer.Body.Close()
	version, err := o.versionOf(answer, 0)
	if err != nil {
		return nil, err
	}
	first := make([]byte, min(version.Size, remote.RangeSize))
	n, _ := io.ReadFull(answer.Body, first) // the reader fetches whatever a cut leaves out
	return remote.NewRangeReader(ctx, version, first[:n], func(ctx context.Context, offset int64, buf []byte) (int, error) {
		return o.fetch(ctx, version, offset, buf)
	}), nil
}

// ReadRange implements store.Store.
func (s *objectStore) ReadRange(ctx context.Context, file store.File, offset int64, buf []byte) error {
	o, err := s.object(ctx, file.URL)
	if err != nil {
		return err
	}
	return remote.Fill(ctx, func(ctx context.Context, offset int64, buf []byte) (int, error) {
		return o.fetch(ctx, file.Version, offset, buf)
	}, offset, buf)
}

func (o object) fetch(ctx context.Context, version store.Version, offset int64, buf []byte) (int, error) {
	request := o.rangeRequest(offset, len(buf))
	request.IfMatch = aws.String(`"` + version.Tag + `"`)
	// The reader does the retrying.
	answer, err := o.client.GetObject(ctx, request, func(o *s3.Options) { o.RetryMaxAttempts = 1 })
	if err != nil {
		status := statusOf(err)
		err = explain(ctx, opGet, o.url, err)
		if status == http.StatusPreconditionFailed || status == http.StatusRequestedRangeNotSatisfiable || errors.Is(err, fs.ErrNotExist) {
			return 0, o.changed()
		}
		return 0, err
	}
	defer answer.Body.Close()
	// A server may ignore If-Match.
	got, err := o.versionOf(answer, offset)
	if err != nil {
		return 0, err
	}
	if got != version {
		return 0, o.changed()
	}
	n, err := io.ReadFull(answer.Body, buf)
	if err != nil {
		return n, explain(ctx, opGet, o.url, err)
	}
	return n, nil
}

func (o object) changed() error { return fmt.Errorf("read %s: %w", o.url, store.ErrChanged) }

func (o object) rangeRequest(offset int64, length int) *s3.GetObjectInput {
	byteRange := fmt.Sprintf("bytes=%d-%d", offset, offset+int64(length)-1)
	return &s3.GetObjectInput{Bucket: &o.bucket, Key: &o.key, Range: &byteRange}
}

// versionOf returns the version of the whole object, if the answer starts at the offset.
func (o object) versionOf(answer *s3.GetObjectOutput, offset int64) (store.Version, error) {
	version := store.Version{Size: aws.ToInt64(answer.ContentLength), Tag: plainETag(answer.ETag)}
	var start, end int64
	sized := answer.ContentLength != nil
	if answer.ContentRange != nil {
		_, err := fmt.Sscanf(*answer.ContentRange, "bytes %d-%d/%d", &start, &end, &version.Size)
		sized = err == nil
	}
	if !sized || version.Size < 0 || start != offset {
		return store.Version{}, fmt.Errorf("read %s: ranges are %w by the server; check AWS_ENDPOINT_URL and any proxy before it", o.url, store.ErrUnsupported)
	}
	return version, nil
}

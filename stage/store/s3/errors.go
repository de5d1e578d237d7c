package s3

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"strings"

	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"stageload/stage/store"
	"stageload/stage/store/internal/remote"
)

// operation is what a request does, and the IAM permission that it takes.
type operation struct{ verb, permission string }

var (
	opList   = operation{"look up", "s3:ListBucket"}
	opGet    = operation{"read", "s3:GetObject and s3:ListBucket, and kms:Decrypt under SSE-KMS"}
	opPut    = operation{"write", "s3:PutObject, and kms:GenerateDataKey under SSE-KMS"}
	opDelete = operation{"remove", "s3:DeleteObject"}
)

// setupError is a fault of the settings or credentials, with its remedy.
type setupError string

func (e setupError) Error() string { return string(e) }

const (
	wrongCredentials   = "the AWS credentials are wrong; check AWS_PROFILE, or AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_SESSION_TOKEN"
	expiredCredentials = "the AWS credentials have expired; renew them and run again"
	wrongRegion        = "the bucket is in another region; set AWS_REGION to it"
)

// setupFaults are the codes that would fail any object alike, though many come as 403 or 404.
var setupFaults = map[string]string{
	"NoSuchBucket":                 "there is no such bucket; check its name and AWS_ENDPOINT_URL, or create it",
	"InvalidAccessKeyId":           wrongCredentials,
	"SignatureDoesNotMatch":        wrongCredentials,
	"InvalidToken":                 wrongCredentials,
	"InvalidTokenId":               wrongCredentials,
	"InvalidSecurity":              wrongCredentials,
	"ExpiredToken":                 expiredCredentials,
	"TokenRefreshRequired":         expiredCredentials,
	"PermanentRedirect":            wrongRegion,
	"AuthorizationHeaderMalformed": wrongRegion,
	"SecondLevelDomainForbidden":   "the server wants the bucket in the host name; pass --s3-addressing virtual",
	"RequestTimeTooSkewed":         "this machine's clock is wrong; set it",
	"AllAccessDisabled":            "all access to the bucket is disabled; ask its owner",
	"AccountProblem":               "the AWS account is blocked; ask its owner",
}

// explain gives an error of the SDK its URL, cause and remedy. It wraps none, because their causes include io.EOF
// and fs.ErrNotExist, which mean something else to our callers.
func explain(ctx context.Context, action operation, url string, err error) error {
	cause := ctx.Err()
	if cause == nil {
		cause = causeOf(action, err)
	}
	return fmt.Errorf("%s %s: %w", action.verb, url, cause)
}

func causeOf(action operation, err error) error {
	if setup, ok := errors.AsType[setupError](err); ok {
		return setup
	}
	refusal, ok := errors.AsType[smithy.APIError](err)
	if !ok {
		if send, ok := errors.AsType[*smithyhttp.RequestSendError](err); ok {
			err = send.Err
		}
		return errors.New(err.Error() + "; check the network and AWS_ENDPOINT_URL, and run again")
	}
	code, status := refusal.ErrorCode(), statusOf(err)
	said := strings.TrimRight(code+": "+refusal.ErrorMessage(), ":. ")
	switch {
	case setupFaults[code] != "":
		return fmt.Errorf("%s: %s", code, setupFaults[code])
	case code == "InvalidObjectState":
		return remote.Error{Kind: store.ErrUnsupported, Text: "it is archived in Glacier or an archive tier; restore it first"}
	case status == http.StatusNotFound:
		return fs.ErrNotExist
	case status == http.StatusForbidden:
		return remote.Error{Kind: fs.ErrPermission, Text: said + "; allow " + action.permission +
			"; or, if the bucket's owner has the requester pay, name it in --s3-requester-pays"}
	case status >= http.StatusInternalServerError:
		return fmt.Errorf("%s (HTTP %d); run again later", said, status)
	default:
		return fmt.Errorf("%s (HTTP %d)", said, status)
	}
}

func notFound(url string) error { return fmt.Errorf("%s %s: %w", opList.verb, url, fs.ErrNotExist) }

// responseOf returns the response behind an error, or nil if there was none.
func responseOf(err error) *http.Response {
	if failed, ok := errors.AsType[*smithyhttp.ResponseError](err); ok && failed.HTTPStatusCode() != 0 {
		return failed.Response.Response
	}
	return nil
}

// statusOf returns the HTTP status behind an error, or 0.
func statusOf(err error) int {
	if answer := responseOf(err); answer != nil {
		return answer.StatusCode
	}
	return 0
}

// Package registry lists the formats by name, and detects which one a sample is in.
package registry

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"stageload/stage/specs"
	"stageload/transform/logformat"
	"stageload/transform/logformat/aws"
	"stageload/transform/logformat/cloud"
	"stageload/transform/logformat/custom"
	"stageload/transform/logformat/delimited"
	"stageload/transform/logformat/haproxy"
	"stageload/transform/logformat/jsonlines"
	"stageload/transform/logformat/loaddata"
	"stageload/transform/logformat/parquettext"
	"stageload/transform/logformat/proxy"
	"stageload/transform/logformat/unwrap"
	"stageload/transform/logformat/w3c"
	"stageload/transform/logformat/webserver"
)

// kind is a line in the table of formats.
type kind struct {
	name string
	// build gets no zone if times must name their own.
	build func(r specs.InputFormat, zone *time.Location) (logformat.Format, error)
	// isJSON says that json reads the same lines, and does so for a job that names their keys.
	isJSON bool
	// takesPrefix says that its parser keeps whatever precedes a line, such as syslog's header.
	takesPrefix bool
	// hasTabs says that tabs part its fields.
	hasTabs bool
	// hasHeaders says that its lines depend on earlier ones, so it takes no further --log-format.
	hasHeaders bool
	// usesStderr says that its server logs requests to stderr by default.
	usesStderr bool
	// readsNull says that its parser applies --null itself, as quotes may tell NULL from text.
	readsNull bool
	// infer, if set, fills in what the reading leaves open, from the start of an input.
	infer func(r specs.InputFormat, sample []byte) (specs.InputFormat, error)
}

var kinds = slices.Concat(logKinds, dataKinds)

// logKinds are the formats of logs. Of two that read the same lines, the stricter comes first.
var logKinds = []kind{
	{name: "haproxy", build: haproxy.Format, takesPrefix: true},
	{name: "haproxy-clf", build: haproxy.CLF, takesPrefix: true},
	{name: "traefik", build: proxy.Traefik},
	{name: "ingress-nginx", build: webserver.IngressNginx},
	{name: "combined", build: combined},
	{name: "nginx-proxy-manager", build: webserver.ProxyManager},
	{name: "istio", build: proxy.Istio},
	{name: "envoy", build: proxy.Envoy},
	{name: "caddy", build: webserver.Caddy, usesStderr: true},
	{name: "caddy-console", build: webserver.CaddyConsole, usesStderr: true, hasTabs: true},
	{name: "traefik-json", build: proxy.TraefikJSON, isJSON: true},
	{name: "envoy-json", build: proxy.EnvoyJSON, isJSON: true},
	{name: "cloudflare", build: cloud.Cloudflare, isJSON: true},
	{name: "google-cloud", build: cloud.Google, isJSON: true},
	{name: "cloudfront-json", build: w3c.CloudFrontJSON, isJSON: true},
	{name: "nginx-json", build: webserver.NginxJSON, isJSON: true},
	{name: "alb", build: aws.ALB},
	{name: "elb", build: aws.ELB},
	{name: "s3", build: aws.S3},
	{name: "cloudfront", build: w3c.CloudFront, hasTabs: true, hasHeaders: true},
	{name: "cloudfront-v2", build: w3c.CloudFrontV2, hasTabs: true, hasHeaders: true},
	{name: "w3c", build: w3c.IIS, hasTabs: true, hasHeaders: true},
	{name: specs.FormatTemplate, build: custom.Template},
	{name: specs.FormatPattern, build: custom.Pattern},
}

// dataKinds are the formats whose fields are named by the inputs or by the user.
var dataKinds = []kind{
	{name: "json", build: jsonlines.Format, infer: jsonlines.Infer},
	{name: "csv", build: delimited.Format, infer: delimited.Infer, readsNull: true},
	{name: "tsv", build: delimited.Format, infer: delimited.Infer, readsNull: true},
	{name: "mysql", build: loaddata.Format, infer: loaddata.Infer, readsNull: true},
	{name: specs.FormatParquet, build: parquettext.Format, infer: parquettext.Infer},
}

// Auto is the name that leaves the format to Infer.
const Auto = "auto"

// Names lists the values of --format.
func Names() []string {
	names := []string{Auto}
	for _, k := range kinds {
		if k.name != specs.FormatTemplate && k.name != specs.FormatPattern {
			names = append(names, k.name)
		}
	}
	return names
}

func lookup(name string) (kind, error) {
	if i := slices.IndexFunc(kinds, func(k kind) bool { return k.name == name }); i >= 0 {
		return kinds[i], nil
	}
	return kind{}, fmt.Errorf("there is no format %q; choose from %s", name, strings.Join(Names(), ", "))
}

// kindOf returns the kind of a reading, which has no traits while its format is not known.
func kindOf(r specs.InputFormat) kind {
	k, _ := lookup(r.Format)
	return k
}

// New returns the format of a reading that Infer has completed.
func New(r specs.InputFormat) (logformat.Format, error) {
	k, err := lookup(r.Format)
	if err != nil {
		return logformat.Format{}, err
	}
	zone, err := specs.LoadZone(cmp.Or(r.Timezone, "UTC"))
	if err != nil {
		return logformat.Format{}, err
	}
	if r.TimezoneOrigin == specs.TimezoneUnknown {
		zone = nil
	}
	format, err := k.buildList(r, zone)
	if err != nil {
		return format, err
	}
	format.Encoding = r.Encoding
	if !k.readsNull {
		format.Null = r.Dialect.Null
	}
	if r.Wrapping.Wrapper == "" {
		return format, nil
	}
	return unwrap.Format(r, format, k.hasTabs || strings.Contains(r.LogFormat, "\t") || strings.Contains(r.LogFormat, `\t`))
}

func combined(r specs.InputFormat, zone *time.Location) (logformat.Format, error) {
	return webserver.Combined(r, zone, unwrap.NewLineTest), nil
}

// NamesItsFields reports whether a format takes its fields from specs.InputFormat.
func NamesItsFields(format string) bool {
	return slices.ContainsFunc(dataKinds, func(k kind) bool { return k.name == format })
}

// Infer completes a reading from the start of an input, which may end within a record. It
// chooses the format if that is Auto.
func Infer(r specs.InputFormat, sample []byte) (specs.InputFormat, error) {
	switch isParquet := parquettext.IsHeader(sample); {
	case isParquet && r.Format == Auto:
		r.Format = specs.FormatParquet
	case isParquet && r.Format != specs.FormatParquet:
		return r, fmt.Errorf("it is a Parquet file, and not %s; pass --format %s in place of the job's format and dialect", r.Format, specs.FormatParquet)
	case r.Format == Auto:
		return detect(r, sample)
	}
	k, err := lookup(r.Format)
	if err != nil || k.infer == nil {
		return r, err
	}
	return k.infer(r, sample)
}

// ReadsDataFiles reports whether a stage's inputs are deliveries of rows, unless they are named like logs.
func ReadsDataFiles(inputFormat specs.InputFormat) bool {
	return NamesItsFields(inputFormat.Format) && inputFormat.Wrapping.Wrapper == ""
}

package imageref

import (
	"strings"
	"testing"
)

var digest = "sha256:" + strings.Repeat("ab", 32)

func TestSplit(t *testing.T) {
	for _, c := range []struct {
		text       string
		want       Ref
		host, name string
	}{
		{"nginx", Ref{Path: "nginx"}, "nginx", "nginx"},
		{"host/shop/api:v1", Ref{Path: "host/shop/api", Tag: "v1"}, "host", "api"},
		{"localhost:5000/api", Ref{Path: "localhost:5000/api"}, "localhost:5000", "api"},
		{"localhost:5000/api:v1", Ref{Path: "localhost:5000/api", Tag: "v1"}, "localhost:5000", "api"},
		{"host/api@" + digest, Ref{Path: "host/api", Digest: digest}, "host", "api"},
		{"host/api:v1@" + digest, Ref{"host/api", "v1", digest}, "host", "api"},
		{"${var.host}/Shop/${var.name}:${var.tag}", Ref{Path: "${var.host}/Shop/${var.name}", Tag: "${var.tag}"}, "${var.host}", "${var.name}"},
	} {
		got := Split(c.text)
		if got != c.want || got.String() != c.text || got.Host() != c.host || got.Name() != c.name {
			t.Errorf("Split(%q) = %#v, with the host %q and the name %q", c.text, got, got.Host(), got.Name())
		}
	}
}

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		"gcr.io/shop/api":              "gcr.io/shop/api:latest",
		"gcr.io/shop/api:v1":           "gcr.io/shop/api:v1",
		"gcr.io/shop/api@" + digest:    "gcr.io/shop/api@" + digest,
		"gcr.io/shop/api:v1@" + digest: "gcr.io/shop/api@" + digest,
		"localhost:5000/api":           "localhost:5000/api:latest",
		"nginx":                        "index.docker.io/library/nginx:latest",
		"":                             "",
		"gcr.io/Shop/api":              "",
		"gcr.io/shop/api:${var.tag}":   "",
		"gcr.io/shop/api@sha256:ab":    "",
	} {
		got, err := Parse(text)
		if got != Split(want) || (err != nil) != (want == "") {
			t.Errorf("Parse(%q) = %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestSameTag(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"host/api", "host/api:latest"}:          true,
		{"host/api:v1", "host/api:v1@" + digest}: true,
		{"host/api", "host/api:v1"}:              false,
		{"host/api:v1", "host/web:v1"}:           false,
	} {
		if got := Split(pair[0]).SameTag(Split(pair[1])); got != want {
			t.Errorf("%s and %s: got %v", pair[0], pair[1], got)
		}
	}
}

func TestWith(t *testing.T) {
	pinned := Split("host/api:v1").WithDigest(digest)
	if got := pinned.String(); got != "host/api:v1@"+digest {
		t.Errorf("pinned, it is %s", got)
	}
	if got := pinned.WithTag("v2").String(); got != "host/api:v2" {
		t.Errorf("with another tag, it is %s", got)
	}
}

// Package imageref takes the references of container images apart, and puts them together.
package imageref

import (
	"cmp"
	"path"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
)

// Latest is the tag that a reference without one means.
const Latest = "latest"

// Ref is a reference such as host/shop/api:v1@sha256:…. Its zero value is no image.
type Ref = Parts[string]

// Parts is a reference in any kind of text, such as one with holes for what is not known yet.
type Parts[T ~string] struct {
	// Path starts with the registry's host. Tag and Digest may be "".
	Path, Tag, Digest T
}

// Parse checks a reference and spells it as a registry does, so that two for the same image are equal:
// with its host, and with either a digest or a tag.
func Parse(text string) (Ref, error) {
	parsed, err := name.ParseReference(text)
	if err != nil {
		return Ref{}, err
	}
	return Split(parsed.Name()), nil
}

// Split takes any text apart as it is written, and checks nothing.  It takes a slash, colon or @ within a hole for a separator too.
func Split[T ~string](text T) Parts[T] {
	rest, digest, _ := strings.Cut(string(text), "@")
	if colon := strings.LastIndex(rest, ":"); colon > strings.LastIndex(rest, "/") {
		return Parts[T]{T(rest[:colon]), T(rest[colon+1:]), T(digest)}
	}
	return Parts[T]{Path: T(rest), Digest: T(digest)}
}

// Text puts the parts together.
func (r Parts[T]) Text() T {
	text := r.Path
	if r.Tag != "" {
		text += ":" + r.Tag
	}
	if r.Digest != "" {
		text += "@" + r.Digest
	}
	return text
}

func (r Parts[T]) String() string { return string(r.Text()) }

// Host is the first part of the path.
func (r Parts[T]) Host() T {
	host, _, _ := strings.Cut(string(r.Path), "/")
	return T(host)
}

// Name is the last part of the path.
func (r Parts[T]) Name() T { return T(path.Base(string(r.Path))) }

// TagOrLatest is the tag, or the one that is meant without it.
func (r Parts[T]) TagOrLatest() T { return cmp.Or(r.Tag, Latest) }

// SameTag reports whether both have the same path and mean the same tag, whatever their digests.
func (r Parts[T]) SameTag(other Parts[T]) bool {
	return r.Path == other.Path && r.TagOrLatest() == other.TagOrLatest()
}

// WithTag is the same path with that tag, and no digest.
func (r Parts[T]) WithTag(tag T) Parts[T] { return Parts[T]{Path: r.Path, Tag: tag} }

// WithDigest pins the reference. Its tag stays.
func (r Parts[T]) WithDigest(digest T) Parts[T] { return Parts[T]{r.Path, r.Tag, digest} }

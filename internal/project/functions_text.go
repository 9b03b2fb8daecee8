package project

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"hash"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

// digests are the hash functions by name. Each has a twin for files, such as filemd5.
func digests() map[string]func(string) string {
	digest := func(newHash func() hash.Hash, encode func([]byte) string) func(string) string {
		return func(text string) string {
			h := newHash()
			_, _ = io.WriteString(h, text) // a hash takes everything
			return encode(h.Sum(nil))
		}
	}
	inHex, inBase64 := hex.EncodeToString, base64.StdEncoding.EncodeToString
	return map[string]func(string) string{
		"md5": digest(md5.New, inHex), "sha1": digest(sha1.New, inHex), "sha256": digest(sha256.New, inHex), "sha512": digest(sha512.New, inHex),
		"base64sha256": digest(sha256.New, inBase64), "base64sha512": digest(sha512.New, inBase64),
	}
}

func base64Encode(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func base64Decode(text string) (string, error) {
	data, err := base64.StdEncoding.DecodeString(text)
	if err == nil && !utf8.Valid(data) {
		return "", errors.New("the decoded text is not UTF-8")
	}
	return string(data), err
}

// formatVerb matches one verb of format, and holds its flags, width and precision.
var formatVerb = regexp.MustCompile(`%([^a-zA-Z%\[]*)(?:\[\d*\])?[a-zA-Z%]`)

// format lets a partial string through only where it is copied as it is, not cut, padded, quoted or read as a number.
func format(args []cty.Value) (cty.Value, error) {
	layout, err := convert.Convert(args[0], cty.String)
	if err != nil {
		return cty.NilVal, err
	}
	text, _ := rawString(layout)
	values, next := slices.Clone(args[1:]), 0
	for _, verb := range formatVerb.FindAllString(text, -1) {
		if verb == "%%" {
			continue
		}
		if _, position, isIndexed := strings.Cut(verb, "["); isIndexed {
			next = atoi(position[:len(position)-len("]s")]) - 1
		}
		copies := strings.ContainsAny(verb[1:2], "[sv") && strings.ContainsAny(verb[len(verb)-1:], "sv")
		if 0 <= next && next < len(values) && (!copies || values[next].Type() != cty.String) {
			values[next] = unknownIfPartial(values[next])
		}
		next++
	}
	return stdlib.Format(layout, values...)
}

// replace takes a pattern between slashes as a regular expression.
func replace(args []cty.Value) (cty.Value, error) {
	if pattern, ok := slashedPattern(args[1].AsString()); ok {
		return stdlib.RegexReplace(args[0], cty.StringVal(pattern), args[2])
	}
	return stdlib.Replace(args[0], args[1], args[2])
}

func slashedPattern(text string) (string, bool) {
	if len(text) > 1 && strings.HasPrefix(text, "/") && strings.HasSuffix(text, "/") {
		return text[1 : len(text)-1], true
	}
	return "", false
}

func expandHome(path string) (string, error) {
	rest, found := strings.CutPrefix(path, "~")
	switch {
	case !found:
		return path, nil
	case rest != "" && rest[0] != '/' && rest[0] != '\\':
		return "", errors.New("another user's home folder cannot be expanded")
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, rest), err
}

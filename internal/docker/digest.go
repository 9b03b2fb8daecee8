package docker

import (
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Digest is Fingerprint by the contents of the files that the Dockerfile takes, and so the same in every clone.
// Secret arguments do not count, since it is published.
func (c Contents) Digest() string {
	hash, public := sha256.New(), c.source
	public.Args = slices.DeleteFunc(slices.Clone(public.Args), Arg.isSecret)
	public.describeOptions(hash)
	add := func(name, path string) {
		own := sha256.New()
		// What cannot be read is the builder's to report.
		if opened, err := os.Open(path); err == nil {
			_, _ = io.Copy(own, opened)
			_ = opened.Close()
		}
		_, _ = fmt.Fprintf(hash, "%q %x\n", name, own.Sum(nil))
	}
	add("", c.source.Dockerfile)
	dockerfile, _ := os.ReadFile(c.source.Dockerfile) // the scan has read it
	runsTerraform := namesTerraform.Match(dockerfile)
	for _, f := range c.files {
		switch path, mode := filepath.Join(c.source.Context, filepath.FromSlash(f.name)), f.info.Mode(); {
		case !mayTake(c.copies, f.name, runsTerraform):
		case mode&fs.ModeSymlink != 0:
			target, _ := os.Readlink(path)
			_, _ = fmt.Fprintf(hash, "%q %q\n", f.name, target)
		case mode.IsRegular():
			add(fmt.Sprint(f.name, mode&0o100 != 0), path) // git keeps no more of a mode
		}
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

var namesTerraform = regexp.MustCompile(`(?im)^[^#\n]*(terraform|tofu|terragrunt|atlantis)`)

// mayTake errs towards yes. A Dockerfile that copies nothing may leave that to its base image's ONBUILD.
// Terraform's files are no source where they only come along with the whole context, into an image that cannot run them:
// mending them must not cost a new image.
func mayTake(copies []copied, name string, runsTerraform bool) bool {
	isTerraform := slices.Contains([]string{".tf", ".tofu"}, filepath.Ext(strings.TrimSuffix(name, ".json"))) || filepath.Base(name) == "terragrunt.hcl"
	return len(copies) == 0 || slices.ContainsFunc(copies, func(c copied) bool {
		return (c.use(name) != Unused && (c.source != "." || !isTerraform || runsTerraform)) || strings.Contains(c.source, "**")
	})
}

// Labelled is the same contents, of which the image is to have that label.
func (c Contents) Labelled(name, value string) Contents {
	c.source.labels = map[string]string{name: value}
	return c
}

package docker

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
)

var secretArgs = []Arg{{"NPM_TOKEN", "planted-token"}, {"DATABASE_URL", "postgres://app:planted-password@db"}, {"PIN_PASS", "123"}}

func TestSecretArgumentsInAConfig(t *testing.T) {
	for config, want := range map[string]string{
		`{"config":{"Env":["WORKERS=123"]},"history":[{"created_by":"ARG NPM_TOKEN"},{}]}`:                                                        "",
		`{"history":[{"created_by":"RUN |2 NPM_TOKEN=planted-token PIN_PASS=123 npm ci","empty_layer":true}],"container_config":{},"os":"linux"}`: `{"history":[{"created_by":"RUN |2 NPM_TOKEN=(sensitive) PIN_PASS=(sensitive) npm ci","empty_layer":true}],"os":"linux"}`,
		`{"history":[{"created_by":"ARG URL=https://planted-token@git"}]}`:                                                                        `{"history":[{"created_by":"ARG URL=https://(sensitive)@git"}]}`,
		`{"config":{"Env":["PGPASSWORD=planted-password"]}}`:                                                                                      "the value of DATABASE_URL is in the environment variable PGPASSWORD",
		`{"config":{"Env":["PIN_PASS=123"]}}`:                                                                                                     "the value of PIN_PASS is in the environment variable PIN_PASS",
		`{"config":{"Labels":{"built":"with planted-token"}}}`:                                                                                    "the value of NPM_TOKEN is in the label built",
	} {
		got, err := scrubbedConfig([]byte(config), secretArgs)
		if err != nil {
			got = []byte(err.Error())
		}
		if string(got) != want {
			t.Errorf("%s\n got %s\nwant %s", config, got, want)
		}
	}
}

func TestSecretArgumentsInALayer(t *testing.T) {
	layer := func(packed bool, contents string) io.Reader {
		var plain, zipped bytes.Buffer
		archive := tar.NewWriter(&plain)
		err := archive.WriteHeader(&tar.Header{Name: "root/.npmrc", Size: int64(len(contents))})
		_, writeErr := archive.Write([]byte(contents))
		err = errors.Join(err, writeErr, archive.Close())
		zipper := gzip.NewWriter(&zipped)
		_, writeErr = zipper.Write(plain.Bytes())
		if err = errors.Join(err, writeErr, zipper.Close()); err != nil {
			t.Fatal(err)
		}
		if packed {
			return &zipped
		}
		return &plain
	}
	if err := searchLayer(layer(false, "123 planted"), soughtOf(secretArgs)); err != nil {
		t.Errorf("a clean layer: %v", err)
	}
	// Some of these lie across two reads.
	for padding := 64 << 10; padding < 64<<10+50; padding += 5 {
		err := searchLayer(layer(padding%2 == 0, strings.Repeat("x", padding)+"planted-token"), soughtOf(secretArgs))
		if fmt.Sprint(err) != "the value of NPM_TOKEN is in the file /root/.npmrc" {
			t.Errorf("after %d bytes: %v", padding, err)
		}
	}
}

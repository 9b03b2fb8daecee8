package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/pflag"

	"github.com/tfhatch/tfhatch/steps"
)

// settingKind says whether a flag takes NAME=VALUE, a file, or either.
type settingKind string

const (
	valueSetting  settingKind = "NAME=VALUE"
	fileSetting   settingKind = "FILE"
	eitherSetting settingKind = "NAME=VALUE|FILE"
)

// settingsFlag appends to a list that several flags may share, because
// Terraform lets --var and --var-file override each other in the order given.
type settingsFlag struct {
	kind settingKind
	list *[]steps.Setting
}

func (f settingsFlag) String() string { return "" }
func (f settingsFlag) Type() string   { return string(f.kind) }

func (f settingsFlag) Set(text string) error {
	name, value, named := strings.Cut(text, "=")
	switch {
	case f.kind != fileSetting && named && name != "":
		*f.list = append(*f.list, steps.Setting{Name: strings.TrimSpace(name), Value: value})
	case f.kind == valueSetting || text == "":
		return errors.New("it must be " + string(f.kind))
	default:
		*f.list = append(*f.list, steps.Setting{File: text})
	}
	return nil
}

// applyEnvironment gives each flag that was not passed the value of its
// TFHATCH_ variable: TFHATCH_TF_BIN for --tf-bin.
func applyEnvironment(flags *pflag.FlagSet) error {
	var err error
	flags.VisitAll(func(flag *pflag.Flag) {
		name := "TFHATCH_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		value := os.Getenv(name)
		if flag.Changed || value == "" || flag.Name == "help" || flag.Name == "version" {
			return
		}
		if setErr := flag.Value.Set(value); setErr != nil && err == nil {
			err = fmt.Errorf("%s is not valid for --%s: %w", name, flag.Name, setErr)
		}
	})
	return err
}

package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tfhatch/tfhatch/steps"
)

// addProjectFlags adds the flags that decide what the project's files mean.
func addProjectFlags(flags *pflag.FlagSet, opts *steps.Options) {
	flags.StringVar(&opts.Root, "root", "", "the Terraform root's `FOLDER`, relative to DIR")
	flags.Var(settingsFlag{valueSetting, &opts.Vars}, "var", "set a Terraform variable")
	flags.Var(settingsFlag{fileSetting, &opts.Vars}, "var-file", "read Terraform variables from a file")
	flags.Var(settingsFlag{eitherSetting, &opts.BackendConfig}, "backend-config", "complete the backend's configuration")
	flags.StringVar(&opts.Workspace, "workspace", "", "the `NAME` of the workspace, created if it is missing")
	flags.StringVar(&opts.Project, "project", "", "the Google Cloud project `ID`, if the provider names none")
	flags.StringArrayVar(&opts.Dockerfiles, "dockerfile", nil, "the Dockerfile, as `[IMAGE=]PATH` relative to DIR")
	flags.StringArrayVar(&opts.Contexts, "context", nil, "the build context, as `[IMAGE=]PATH` relative to DIR")
	flags.StringArrayVar(&opts.BuildTargets, "build-target", nil, "the stage to build, as `[IMAGE=]STAGE`")
	flags.StringArrayVar(&opts.BuildArgs, "build-arg", nil, "a build argument, as `[IMAGE:]NAME=VALUE`")
	flags.StringArrayVar(&opts.BuildSecrets, "build-secret", nil, "a build secret, as `[IMAGE:]id=ID,src=FILE` or with env=VARIABLE")
	flags.StringArrayVar(&opts.ImageRefs, "image", nil, "where to push an image that the project does not name, as `IMAGE=REFERENCE`")
	flags.StringVar(&opts.TerraformBin, "tf-bin", "", "the `PROGRAM` to run (default terraform, else tofu)")
}

// prepare completes the flags from the environment, and returns the project's folder.
func prepare(command *cobra.Command, args []string) (string, error) {
	if err := applyEnvironment(command.Flags()); err != nil {
		return "", err
	}
	return existingDir(command, args)
}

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

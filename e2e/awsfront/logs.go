package awsfront

import (
	"errors"
	"io"
	"strings"
	"time"
)

// taskLog does the work of the awslogs driver. The engine writes to it in whole lines.
type taskLog struct {
	region  *region
	group   string
	streams []string
}

func (r *region) openLog(container containerDefinition, tasks []*task) (io.Writer, error) {
	options := container.LogConfiguration.Options
	if options["awslogs-group"] == "" {
		return io.Discard, nil
	}
	log := &taskLog{region: r, group: options["awslogs-group"]}
	if name := options["awslogs-region"]; name != "" {
		log.region = r.account.in(name)
	}
	if options["awslogs-create-group"] == "true" {
		log.region.ask("logs", "CreateLogGroup", document{"logGroupName": log.group})
	}
	for _, t := range tasks {
		stream := options["awslogs-stream-prefix"] + "/" + container.Name + "/" + t.id
		if !log.region.ask("logs", "CreateLogStream", document{"logGroupName": log.group, "logStreamName": stream}).ok() {
			return nil, errors.New("failed to create Cloudwatch log stream: ResourceNotFoundException: The specified log group does not exist")
		}
		log.streams = append(log.streams, stream)
	}
	return log, nil
}

func (l *taskLog) Write(output []byte) (int, error) {
	var events []document
	for line := range strings.Lines(string(output)) {
		events = append(events, document{"timestamp": time.Now().UnixMilli(), "message": strings.TrimSuffix(line, "\n")})
	}
	if len(events) == 0 {
		return 0, nil
	}
	for _, stream := range l.streams {
		if err := l.region.ask("logs", "PutLogEvents", document{"logGroupName": l.group, "logStreamName": stream, "logEvents": events}).err(); err != nil {
			return 0, err
		}
	}
	return len(output), nil
}
